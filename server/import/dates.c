#include "server/import/dates.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define DIGITS "0123456789"
#define SERIAL_OF_1970 25569 /* spreadsheets count days */
#define MOST_BYTES 64

static const char *const ORDER_NAMES[] = {"dmy", "mdy", "ymd", NULL};

typedef struct {
    int numbers[3], digits[3], count; /* the date's, as they stand */
    char separator;                   /* after the first of them */
    int month;                        /* from 1, if it is named */
    struct tm clock;
    bool has_clock;
    long microseconds, offset_s;
} Spelling;

static int take_number(const char **text, int most_digits) {
    int number = 0;
    for (; most_digits > 0 && isdigit((unsigned char)**text); most_digits--)
        number = number * 10 + (*(*text)++ - '0');
    return number;
}

static bool take_pair(const char **text, int *number) {
    if (**text != ':' || strspn(*text + 1, DIGITS) != 2)
        return false;
    ++*text;
    *number = take_number(text, 2);
    return true;
}

static bool take_clock(const char **text, Spelling *spelling) {
    spelling->clock.tm_hour = take_number(text, 2);
    if (spelling->has_clock || !take_pair(text, &spelling->clock.tm_min))
        return false;
    spelling->has_clock = true;
    if (take_pair(text, &spelling->clock.tm_sec) && (**text == '.' || **text == ',')) {
        ++*text;
        for (long scale = 100000; isdigit((unsigned char)**text); scale /= 10)
            spelling->microseconds += take_number(text, 1) * scale;
    }
    return true;
}

static bool take_offset(const char **text, Spelling *spelling) {
    long sign = *(*text)++ == '-' ? -1 : 1;
    int hours = take_number(text, 2);
    *text += **text == ':';
    int minutes = take_number(text, 2);
    spelling->offset_s = sign * (hours * 3600L + minutes * 60L);
    return hours < 24 && minutes < 60;
}

/* Three letters of a name are enough. */
static int find_name(const char *word, size_t length, const char *const *names) {
    for (int i = 0; names[i] && length >= 3; i++)
        if (strncasecmp(word, names[i], length) == 0)
            return i + 1;
    return 0;
}

static bool take_word(const char **text, Spelling *spelling) {
    static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    static const char *const DAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday",    NULL};
    static const char *const FILLERS[] = {"t", "z", "utc", "gmt", "at", "st", "nd", "rd", "th", NULL};
    char word[MOST_BYTES] = {0};
    size_t length = 0;
    while (isalpha((unsigned char)**text))
        word[length++] = (char)tolower((unsigned char)*(*text)++);
    if (text_equal(word, "am") || text_equal(word, "pm")) {
        int hour = spelling->clock.tm_hour;
        spelling->clock.tm_hour = hour % 12 + (*word == 'p' ? 12 : 0);
        return hour >= 1 && hour <= 12;
    }
    if (!spelling->month && (spelling->month = find_name(word, length, MONTHS)))
        return true;
    return find_name(word, length, DAYS) || text_index(word, FILLERS) >= 0;
}

static bool take_part(const char **text, Spelling *spelling) {
    size_t digits = strspn(*text, DIGITS);
    if (digits > 0 && (*text)[digits] == ':')
        return take_clock(text, spelling);
    if (digits > 4 || (digits > 0 && spelling->count == 3))
        return false;
    if (digits > 0) {
        spelling->digits[spelling->count] = (int)digits;
        spelling->numbers[spelling->count] = take_number(text, 4);
        if (spelling->count++ == 0)
            spelling->separator = **text;
        return true;
    }
    if (isalpha((unsigned char)**text))
        return take_word(text, spelling);
    if (spelling->has_clock && (**text == '+' || **text == '-') && isdigit((unsigned char)(*text)[1]) &&
        spelling->count + !!spelling->month == 3)
        return take_offset(text, spelling);
    size_t space = strspn(*text, " ,./-_") > 0;
    *text += space;
    return space > 0;
}

static bool period(const char *text, Spelling *spelling) {
    char spaced[2 * MOST_BYTES];
    *spelling = (Spelling){0};
    if (strlen(text) >= MOST_BYTES)
        return false;
    /* 20261201, 20261201T030000Z and 20261201030000 */
    size_t digits = strspn(text, DIGITS);
    const char *clock = digits >= 8 ? text + 8 + (text[8] == 'T') : "";
    if (digits == 8 && !*clock)
        snprintf(spaced, sizeof spaced, "%.4s-%.2s-%.2s", text, text + 4, text + 6);
    else if (strspn(clock, DIGITS) == 6)
        snprintf(spaced, sizeof spaced, "%.4s-%.2s-%.2s %.2s:%.2s:%s", text, text + 4, text + 6, clock,
                 clock + 2, clock + 4);
    else
        text_store(spaced, text);
    for (const char *rest = spaced; *rest;)
        if (!take_part(&rest, spelling))
            return false;
    return spelling->count + !!spelling->month == 3;
}

/* A spreadsheet's serial number, or seconds or milliseconds since 1970. */
static bool read_count(const char *text, Moment *moment) {
    size_t digits = strspn(text, DIGITS);
    const char *fraction = text + digits + (text[digits] == '.' || text[digits] == ',');
    if ((digits != 5 && digits != 10 && digits != 13) || fraction[strspn(fraction, DIGITS)])
        return false;
    double part = *fraction ? strtod(fraction, NULL) / pow(10, (double)strlen(fraction)) : 0;
    Moment whole = strtoll(text, NULL, 10);
    if (!isfinite(part))
        return false;
    if (digits == 5)
        *moment = (whole - SERIAL_OF_1970) * DAY + llround(part * 86400) * SECOND;
    else
        *moment = digits == 10 ? whole * SECOND + llround(part * 1e6) : whole * 1000 + llround(part * 1e3);
    return *moment >= 0 && *moment < END_OF_TIME;
}

static bool moment_in(DateOrders order, const Spelling *spelling, Moment *moment) {
    const int *numbers = spelling->numbers;
    size_t last = (size_t)spelling->count - 1, year = order == DATES_YEAR_FIRST ? 0 : last;
    struct tm clock = spelling->clock;
    clock.tm_year = numbers[year] + (spelling->digits[year] != 2 ? -1900 : numbers[year] < 70 ? 100 : 0);
    clock.tm_mday = numbers[order == DATES_YEAR_FIRST ? last : order == DATES_MONTH_FIRST];
    clock.tm_mon = (spelling->month ? spelling->month : numbers[order != DATES_MONTH_FIRST]) - 1;
    if (!clock_from_calendar(clock, spelling->offset_s, moment))
        return false;
    *moment += spelling->microseconds;
    return true;
}

static bool is_open(const Spelling *spelling) {
    return !spelling->month && spelling->digits[0] <= 2;
}

static DateOrders keep_possible(DateOrders orders, const Spelling *spelling) {
    for (DateOrders order = 1; order < DATES_ANY; order *= 2)
        if (!moment_in(order, spelling, &(Moment){0}))
            orders &= ~order;
    return orders;
}

bool dates_read_option(const char *name, DateOrders *orders, Error *error) {
    int place = text_index(name, ORDER_NAMES);
    *orders = place < 0 ? DATES_ANY : 1U << place;
    return !name || place >= 0 || fail_invalid(error, "--date-order must be dmy, mdy or ymd");
}

DateOrders dates_narrow(DateOrders orders, const char *text) {
    Spelling spelling;
    bool is_settled = (orders & (orders - 1)) == 0;
    DateOrders left =
        !is_settled && period(text, &spelling) && is_open(&spelling) ? keep_possible(orders, &spelling) : 0;
    return left ? left : orders;
}

/* Nobody puts the month first in 4.3.2026, or the year in 4-Mar-26, unless the file or the user says so. */
static DateOrders orders_meant(DateOrders orders, const Spelling *spelling) {
    if (spelling->digits[0] > 2)
        return DATES_YEAR_FIRST;
    if (spelling->month)
        return orders == DATES_YEAR_FIRST && spelling->digits[1] <= 2 ? orders : DATES_DAY_FIRST;
    return spelling->separator == '.' && keep_possible(orders, spelling) & DATES_DAY_FIRST
               ? orders & ~(unsigned)DATES_MONTH_FIRST
               : orders;
}

bool dates_read(const char *text, DateOrders orders, Moment *moment, Error *error) {
    Spelling spelling;
    if (read_count(text, moment))
        return true;
    if (!period(text, &spelling))
        return fail_invalid(
            error, "'%s' is not a time; write it like 2026-12-01 03:00:00, with a zone as Z or +01:00", text);
    orders = orders_meant(orders, &spelling);
    bool is_read = false;
    for (DateOrders order = 1; order < DATES_ANY; order *= 2) {
        Moment other = 0;
        if (!(orders & order) || !moment_in(order, &spelling, &other))
            continue;
        if (is_read && other != *moment)
            return fail_invalid(error,
                                "'%s' is ambiguous: no date in the file shows the order of day, month and "
                                "year; give --date-order dmy, mdy or ymd",
                                text);
        *moment = other;
        is_read = true;
    }
    return is_read || fail_invalid(error, "'%s', read as %s, is no time of the years 1970 to 2099", text,
                                   ORDER_NAMES[__builtin_ctz(orders)]);
}
