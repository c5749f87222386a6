#include "tests/unit/unit.h"

#include "common/os/clock.h"
#include "common/text.h"

TEST(cleaning_removes_controls_and_bad_bytes_and_keeps_the_rest) {
    assert_text(text_clean("  a\033[2Jb\n"), "a [2Jb");
    assert_text(text_clean("x\xc2\x9by\x7fz"), "x y z");
    assert_text(text_clean("Größe 日本 \xff\xe2\x82"), "Größe 日本 ???");
}

TEST(overlong_and_surrogate_forms_are_not_utf8) {
    assert_true(text_is_utf8("\xf0\x9f\x98\x80"));
    assert_false(text_is_utf8("\xc0\x80"));
    assert_false(text_is_utf8("\xed\xa0\x80"));
    assert_false(text_is_utf8("\xf4\x90\x80\x80"));
}

TEST(a_number_must_be_whole_text_and_in_bounds) {
    static const char *const BAD[] = {"", " 5", "5x", "-1", "+5", "11", "1.0", "99999999999999999999"};
    long long number = 0;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(text_to_number(BAD[i], 0, 10, &number));
    assert_true(text_to_number("10", 0, 10, &number));
    assert_int_equal(number, 10);
}

TEST(times_come_out_in_utc) {
    static const char *const CASES[][2] = {
        {"2026-12-01T03:00:00Z", "2026-12-01T03:00:00.000000Z"},
        {"2026-12-01t00:30:00.25+01:00", "2026-11-30T23:30:00.250000Z"},
        {"2024-02-29 23:00:00.123456789-05:30", "2024-03-01T04:30:00.123456Z"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Timestamp timestamp;
        assert_true(clock_parse(CASES[i][0], &timestamp));
        assert_string_equal(timestamp.text, CASES[i][1]);
    }
}

TEST(impossible_and_zoneless_times_are_refused) {
    static const char *const BAD[] = {"",
                                      "now",
                                      "2026-12-01",
                                      "2026-12-01T03:00:00",
                                      "2026-02-29T00:00:00Z",
                                      "2026-13-01T00:00:00Z",
                                      "2026-12-01T24:00:00Z",
                                      "2026-12-01T03:60:00Z",
                                      "2026-12-01T03:00:00.Z",
                                      "2026-12-01T03:00:00Z ",
                                      "2026-12-01T03:00:00+24:00",
                                      "1969-12-31T23:59:59Z",
                                      "2100-01-01T00:00:00Z"};
    Timestamp timestamp;
    for (size_t i = 0; i < COUNT_OF(BAD); i++)
        assert_false(clock_parse(BAD[i], &timestamp));
}
