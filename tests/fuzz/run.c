/* Signed documents. The server's quick parse must take, refuse and store just what the plain one would. */
#include <math.h>

#include "common/documents/document.h"
#include "common/text.h"
#include "server/intake/arena.h"
#include "server/intake/skim.h"
#include "tests/fuzz/fuzz.h"

static void drop_samples(json_t *run) {
    json_t *result = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(run, "results"), index, result)
        json_object_del(result, "samples");
}

static void check_run(json_t *plain, const json_t *skimmed) {
    json_t *copy = json_deep_copy(skimmed), *result = NULL;
    size_t index = 0;
    drop_samples(plain);
    drop_samples(copy);
    REQUIRE(json_equal(plain, copy));
    json_array_foreach (json_object_get(plain, "results"), index, result) {
        const json_t *value = json_object_get(result, "value");
        REQUIRE(text_equal(text_field(result, "status"), "ok") == json_is_number(value));
        REQUIRE(isfinite(json_number_value(value)) && json_number_value(value) >= 0);
        REQUIRE(text_is_utf8(text_field(result, "metric")));
    }
    json_decref(copy);
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer body = {0};
    Arena arena = {0};
    Error plain_error = {0}, skimmed_error = {0};
    buffer_append_text(&body, "");
    buffer_append(&body, data, size);
    arena_install();
    json_t *plain = document_parse(body.data, size, &plain_error);
    arena_enter(&arena);
    const json_t *skimmed = skim_parse(body.data, size, &skimmed_error);
    arena_leave();
    REQUIRE(!plain == !skimmed);
    if (plain) {
        bool is_run = document_check_run(plain, &plain_error);
        REQUIRE(is_run == document_check_run(skimmed, &skimmed_error));
        REQUIRE(is_run || (*plain_error.message && text_equal(plain_error.message, skimmed_error.message)));
        size_t others = (size_t)document_check_enrolment(skimmed, &skimmed_error) +
                        document_check_check_in(skimmed, &skimmed_error) +
                        document_check_rotation(skimmed, &skimmed_error);
        REQUIRE(is_run + others <= 1);
        if (is_run)
            check_run(plain, skimmed);
    } else {
        REQUIRE(*plain_error.message && text_equal(plain_error.message, skimmed_error.message));
    }
    arena_free(&arena);
    json_decref(plain);
    buffer_free(&body);
    return 0;
}
