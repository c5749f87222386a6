#include "tests/unit/unit.h"

#include "agent/parent/daemon/contact.h"
#include "agent/parent/daemon/timetable.h"
#include "common/cli/phrase.h"

/* -1 if it is refused. */
static double span_of(const char *text) {
    double seconds = 0;
    return phrase_read_span(text, &seconds, &(Error){0}) ? seconds : -1;
}

TEST(a_span_is_read_as_people_write_it_but_never_without_a_unit) {
    static const struct {
        const char *text;
        double seconds;
    } CASES[] = {{"90s", 90},    {"30 min", 1800}, {"1.5H", 5400},  {"1h30m", 5400}, {" 2 days ", 172800},
                 {"1w", 604800}, {"0", 0},         {"6", -1},       {"1h30", -1},    {"-1h", -1},
                 {"1,5h", -1},   {"1e3s", -1},     {"1 month", -1}, {"h", -1},       {"", -1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_near(span_of(CASES[i].text), CASES[i].seconds, 0);
}

/* In a week; -1 if it is refused. */
static double quiet_hours_in(const char *text) {
    QuietHours hours = {0};
    int minutes = 0;
    if (!timetable_add_quiet(&hours, text, &(Error){0}))
        return -1;
    for (int i = 0; i < MINUTES_A_WEEK; i++)
        minutes += hours.is_quiet[i];
    return minutes / 60.0;
}

TEST(quiet_hours_are_read_as_people_write_them_and_what_is_unclear_is_refused) {
    static const struct {
        const char *text;
        double hours;
    } CASES[] = {{"22:00-06:00", 56},
                 {"Mon-Fri 8-18", 50},
                 {"mon\u2013fri: 08:00 \u2013 18:00", 50},
                 {"9am to 5 PM", 56},
                 {"12am-12pm", 84},
                 {"0800-1730", 66.5},
                 {"8.30-9.00", 3.5},
                 {"08:00:00-09:00:00", 7},
                 {"Sat, Sunday", 48},
                 {"Fri-Mon", 96},
                 {"weekdays 8-12, 13-17; weekends", 88},
                 {"Mon,Wed 0-24", 48},
                 {"Tue 18:00-00:00, Thurs 1-2", 7},
                 {"8-18 Mon-Fri", -1},
                 {"1-5pm", -1},
                 {"8", -1},
                 {"8-8", -1},
                 {"8-25", -1},
                 {"8:60-9", -1},
                 {"8:5-9", -1},
                 {"Mon-", -1},
                 {"nights", -1},
                 {"0-24", -1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_float_equal(quiet_hours_in(CASES[i].text), CASES[i].hours, 0);
}

static Moment at(const char *text) {
    Moment moment = 0;
    assert_true(clock_read(text, &moment));
    return moment;
}

TEST(quiet_hours_go_by_local_time_past_midnight_and_through_a_change_of_the_clocks) {
    QuietHours hours = {0};
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
    tzset();
    assert_true(timetable_add_quiet(&hours, "Sat 22:00-06:00", &(Error){0}));
    assert_int_equal(timetable_quiet_until(&hours, at("2026-03-28T21:59:59+01:00")), 0);
    assert_int_equal(timetable_quiet_until(&hours, at("2026-03-28T22:00:30+01:00")),
                     at("2026-03-29T06:00:00+02:00"));
    assert_int_equal(timetable_quiet_until(&hours, at("2026-03-28T03:00:00+01:00")), 0);
    unsetenv("TZ");
    tzset();
}

TEST(backing_off_doubles_up_to_half_an_hour_with_jitter_and_heeds_the_server) {
    double least = INFINITY, most = 0;
    for (int i = 0; i < 1000; i++) {
        double third = contact_back_off_s(15, 3, 0);
        least = fmin(least, third);
        most = fmax(most, third);
        assert_near(contact_back_off_s(15, 100000, 0), 1350, 450);
        assert_near(contact_back_off_s(15, 1, 400), 450, 50);
    }
    assert_true(least >= 30 && least < 35 && most > 55 && most <= 60);
}
