/* Signed documents. A parse in the server's arena must take, refuse and store just what a plain one would. */
#include <math.h>

#include "common/documents/document.h"
#include "common/text.h"
#include "server/intake/arena.h"
#include "tests/fuzz/fuzz.h"

static void check_run(json_t *plain, const json_t *in_arena) {
    json_t *result = NULL;
    size_t index = 0;
    REQUIRE(json_equal(plain, in_arena));
    json_array_foreach (json_object_get(plain, "results"), index, result) {
        const json_t *value = json_object_get(result, "value");
        REQUIRE(text_equal(text_field(result, "status"), "ok") == json_is_number(value));
        REQUIRE(isfinite(json_number_value(value)) && json_number_value(value) >= 0);
        REQUIRE(text_is_utf8(text_field(result, "metric")));
    }
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer body = {0};
    Arena arena = {0};
    Error plain_error = {0}, arena_error = {0};
    buffer_append_text(&body, "");
    buffer_append(&body, data, size);
    arena_install();
    json_t *plain = document_parse(body.data, size, &plain_error);
    arena_enter(&arena);
    const json_t *in_arena = document_parse(body.data, size, &arena_error);
    arena_leave();
    REQUIRE(!plain == !in_arena);
    if (plain) {
        bool is_run = document_check_run(plain, &plain_error);
        REQUIRE(is_run == document_check_run(in_arena, &arena_error));
        REQUIRE(is_run || (*plain_error.message && text_equal(plain_error.message, arena_error.message)));
        size_t others = (size_t)document_check_enrolment(in_arena, &arena_error) +
                        document_check_check_in(in_arena, &arena_error) +
                        document_check_rotation(in_arena, &arena_error);
        REQUIRE(is_run + others <= 1);
        if (is_run)
            check_run(plain, in_arena);
    } else {
        REQUIRE(*plain_error.message && text_equal(plain_error.message, arena_error.message));
    }
    arena_free(&arena);
    json_decref(plain);
    buffer_free(&body);
    return 0;
}
