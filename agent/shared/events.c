#include "agent/shared/events.h"

#include <sodium.h>
#include <string.h>

#include "agent/os/process.h"

#define MOST_LIST_ITEMS 100000

const char *const STAGE_WORDS[STAGE_COUNT] = {"starting",
                                              "loading the driver",
                                              "setting up",
                                              "compiling, once for this driver",
                                              "trying a kernel that has never run on hardware",
                                              "tuning, once for this device and driver",
                                              "filling memory",
                                              "warming up",
                                              "sampling",
                                              "sweeping",
                                              "verifying",
                                              "under load"};

/* An event is its struct, up to the end of its own member. The items of a result's lists follow it. */
static size_t size_of(EventKind kind) {
    static const size_t MEMBER_SIZES[EVENT_COUNT] = {
        [EVENT_DEVICE] = sizeof(DeviceInfo), [EVENT_PROGRESS] = sizeof(Stage),
        [EVENT_WAITING] = sizeof(Gate),      [EVENT_SAMPLE] = sizeof((Event){0}.sample),
        [EVENT_RESULT] = sizeof(Result),     [EVENT_READING] = sizeof(Reading),
        [EVENT_EFFORT] = sizeof(Effort),     [EVENT_MISMATCH] = sizeof(Mismatch),
        [EVENT_KEPT] = sizeof(Kept),         [EVENT_LOG] = sizeof((Event){0}.log)};
    return offsetof(Event, result) + MEMBER_SIZES[kind];
}

#define LIST_BYTES(list) (result->list.count * sizeof *result->list.items)

void event_send(const Event *event) {
    const Result *result = &event->result;
    process_write_to_parent(event, size_of(event->kind));
#define SEND(list) process_write_to_parent(result->list.items, LIST_BYTES(list));
    if (event->kind == EVENT_RESULT) {
        RESULT_LISTS(SEND)
    }
}

static void send_log(LogLevel level, const char *message) {
    Event event = {EVENT_LOG, .log = {.level = level}};
    text_store(event.log.text, message);
    event_send(&event);
}

bool events_begin(const char *name, Assignment *assignment) {
    if (!process_attach_to_parent(name) || !process_read_from_parent(assignment, sizeof *assignment) ||
        sodium_init() < 0) {
        log_error("this command is for the agent's own use");
        return false;
    }
    log_set_sink(send_log);
    return true;
}

/* Checks what the parent will use as an index, and that a result has either a value or a reason. */
static bool is_sound(const Event *event) {
    const Result *result = &event->result;
#define IS_BOUNDED(list) result->list.count <= MOST_LIST_ITEMS &&
    if (event->kind == EVENT_RESULT)
        return RESULT_LISTS(IS_BOUNDED) result->reason < REASON_COUNT && result->sampling.stop < STOP_COUNT &&
               result->tuning.count <= SPACE_MAX_AXES && result->has_value == !result->reason;
    return (event->kind != EVENT_PROGRESS || event->stage < STAGE_COUNT) &&
           (event->kind != EVENT_WAITING || event->gate < GATE_COUNT) &&
           (event->kind != EVENT_EFFORT || event->effort.phase < PHASE_COUNT) &&
           (event->kind != EVENT_MISMATCH || event->mismatch.phase < PHASE_COUNT) &&
           (event->kind != EVENT_LOG || event->log.level <= LOG_ERROR) &&
           (event->kind != EVENT_DEVICE || event->device.type <= DEVICE_ACCELERATOR);
}

static bool take_lists(const Buffer *received, size_t *offset, Result *result) {
    size_t end = *offset;
#define COUNT(list) end += LIST_BYTES(list);
    RESULT_LISTS(COUNT)
    if (received->size < end)
        return false;
        /* Twice the room, which list_add counts on. */
#define TAKE(list)                                                                                           \
    result->list.items =                                                                                     \
        memcpy(allocated(malloc(2 * LIST_BYTES(list) + 1)), received->data + *offset, LIST_BYTES(list));     \
    *offset += LIST_BYTES(list);
    RESULT_LISTS(TAKE)
    return true;
}

Taken event_take(Buffer *received, Event *event) {
    if (received->size < sizeof event->kind)
        return TAKEN_NOTHING;
    memcpy(&event->kind, received->data, sizeof event->kind);
    if (event->kind >= EVENT_COUNT)
        return TAKEN_GARBAGE;
    size_t size = size_of(event->kind);
    if (received->size < size)
        return TAKEN_NOTHING;
    memcpy(event, received->data, size);
    if (!is_sound(event))
        return TAKEN_GARBAGE;
    if (event->kind == EVENT_RESULT && !take_lists(received, &size, &event->result))
        return TAKEN_NOTHING;
    buffer_drop(received, size);
    return TAKEN_EVENT;
}
