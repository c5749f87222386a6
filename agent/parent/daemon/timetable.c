#include "agent/parent/daemon/timetable.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/phrase.h"
#include "common/documents/fields.h"
#include "common/text.h"

#define MINUTES_A_DAY (24 * 60)
#define EVERY_DAY 0x7fU

static void skip(const char **text, const char *characters) {
    *text += strspn(*text, characters);
}

static bool take_dash(const char **text) {
    return phrase_take_word(text, NAMES("-", "\u2013", "\u2014", "\u2212", "..", "to")) >= 0;
}

/* Gives its number from Sunday, or -1. Two letters are enough. */
static int take_day(const char **text) {
    static const char *const DAYS[] = {"sundays",   "mondays", "tuesdays", "wednesdays",
                                       "thursdays", "fridays", "saturdays"};
    skip(text, " \t");
    size_t length = phrase_word_length(*text);
    for (int day = 0; day < 7 && length >= 2; day++) {
        if (strncasecmp(*text, DAYS[day], length) == 0) {
            *text += length;
            return day;
        }
    }
    return -1;
}

/* A bit for each day; 0 if no day comes next. */
static unsigned take_days(const char **text) {
    static const unsigned OF_WORD[] = {EVERY_DAY, 0x3e, 0x41, 0x41};
    int word = phrase_take_word(text, NAMES("daily", "weekdays", "weekend", "weekends"));
    if (word >= 0)
        return OF_WORD[word];
    const char *rest = *text;
    int day = take_day(&rest), last = day >= 0 && take_dash(&rest) ? take_day(&rest) : day;
    if (last < 0)
        return 0;
    unsigned days = 1U << last;
    for (; day != last; day = (day + 1) % 7)
        days |= 1U << day;
    *text = rest;
    return days;
}

typedef struct {
    int minute;    /* of the day; -1 if it is no time */
    bool has_half; /* am or pm */
} TimeOfDay;

static TimeOfDay take_time(const char **text) {
    skip(text, " \t");
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 4)
        return (TimeOfDay){-1, false};
    int number = (int)strtol(*text, NULL, 10), hour = digits > 2 ? number / 100 : number,
        minute = digits > 2 ? number % 100 : 0;
    *text += digits;
    if (digits <= 2 && **text && strchr(":.", **text) && strspn(*text + 1, "0123456789") == 2) {
        minute = (int)strtol(*text + 1, NULL, 10);
        *text += 3;
        phrase_take_word(text, NAMES(":00"));
    }
    int half = phrase_take_word(text, NAMES("am", "pm"));
    int total = 60 * (half < 0 ? hour : hour % 12 + 12 * half) + minute;
    bool ok = minute < 60 && total <= MINUTES_A_DAY && (half < 0 || (hour >= 1 && hour <= 12));
    return (TimeOfDay){ok ? total : -1, half >= 0};
}

static void mark(QuietHours *hours, unsigned days, int from, int to) {
    for (int day = 0; day < 7; day++)
        for (int minute = from; days >> day & 1 && minute < (to > from ? to : to + MINUTES_A_DAY); minute++)
            hours->is_quiet[(day * MINUTES_A_DAY + minute) % MINUTES_A_WEEK] = true;
}

/* "1-5pm" could start at either one o'clock, so both ends have am or pm, or neither. */
static bool take_range(const char **text, QuietHours *hours, unsigned days) {
    TimeOfDay from = take_time(text),
              to = from.minute >= 0 && take_dash(text) ? take_time(text) : (TimeOfDay){-1, false};
    bool ok = to.minute >= 0 && to.minute != from.minute && from.has_half == to.has_half;
    if (ok)
        mark(hours, days ? days : EVERY_DAY, from.minute, to.minute);
    return ok;
}

/* Days, and then their ranges; without ranges, the whole of those days. */
static bool take_entry(const char **text, QuietHours *hours) {
    unsigned days = 0;
    size_t ranges = 0;
    for (unsigned more = 0; (more = take_days(text)); skip(text, " \t,:"))
        days |= more;
    for (; isdigit((unsigned char)**text); ranges++) {
        if (!take_range(text, hours, days))
            return false;
        skip(text, " \t");
        /* "8-18 Mon-Fri" would otherwise read as two entries, and silence five whole days. */
        if (phrase_word_length(*text) > 0)
            return false;
        skip(text, " \t,");
    }
    if (ranges == 0)
        mark(hours, days, 0, MINUTES_A_DAY);
    return days || ranges > 0;
}

bool timetable_add_quiet(QuietHours *hours, const char *text, Error *error) {
    const char *rest = text;
    for (skip(&rest, " \t"); *rest; skip(&rest, " \t,;"))
        if (!take_entry(&rest, hours))
            return fail_invalid(
                error, "expected days and then hours, such as 22:00-06:00 or 'Mon-Fri 08:00-18:00', not '%s'",
                text);
    return memchr(hours->is_quiet, false, sizeof hours->is_quiet) ||
           fail_invalid(error, "they cover the whole week, which leaves no time to measure");
}

Moment timetable_quiet_until(const QuietHours *hours, Moment moment) {
    time_t start = moment / SECOND, seconds = start;
    /* Minute by minute, so that a change to summer time is heeded. */
    for (struct tm local; localtime_r(&seconds, &local); seconds += 60 - local.tm_sec)
        if (!hours->is_quiet[local.tm_wday * MINUTES_A_DAY + local.tm_hour * 60 + local.tm_min])
            break;
    return seconds == start ? 0 : seconds * SECOND;
}
