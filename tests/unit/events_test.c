#include "agent/shared/events.h"
#include "tests/unit/unit.h"

static const double SAMPLES[] = {1.5, 2.5, 3.5};

/* A result with three samples, as its worker sends it. */
static Buffer sent(Result result) {
    Buffer bytes = {0};
    result.samples.count = COUNT_OF(SAMPLES);
    buffer_append(&bytes, &(Event){EVENT_RESULT, .result = result}, offsetof(Event, result) + sizeof result);
    buffer_append(&bytes, SAMPLES, sizeof SAMPLES);
    return bytes;
}

TEST(an_event_is_taken_only_once_its_last_byte_has_come) {
    AUTO(Buffer) whole = sent((Result){.has_value = true, .value = 2.5}), received = {0};
    Event event;
    for (size_t i = 0; i < whole.size; i++) {
        assert_int_equal(event_take(&received, &event), TAKEN_NOTHING);
        buffer_append(&received, whole.data + i, 1);
    }
    assert_int_equal(event_take(&received, &event), TAKEN_EVENT);
    assert_true(event.kind == EVENT_RESULT && event.result.value == 2.5 && received.size == 0);
    assert_memory_equal(event.result.samples.items, SAMPLES, sizeof SAMPLES);
    result_free(&event.result);
}

TEST(what_a_driver_prints_into_the_pipe_is_no_event) {
    AUTO(Buffer) received = {0};
    buffer_append_text(&received, "driver: out of memory\n");
    assert_int_equal(event_take(&received, &(Event){0}), TAKEN_GARBAGE);
}

TEST(a_result_needs_either_a_value_or_a_known_reason) {
    const Result unsound[] = {{0}, {.has_value = true, .reason = REASON_CRASH}, {.reason = REASON_COUNT}};
    for (size_t i = 0; i < COUNT_OF(unsound); i++) {
        AUTO(Buffer) received = sent(unsound[i]);
        assert_int_equal(event_take(&received, &(Event){0}), TAKEN_GARBAGE);
    }
}
