/* Durations, and times as RFC 3339 text. */
#pragma once

#include <time.h>

#include "common/base.h"

/* UTC, such as 2026-12-01T03:00:00.250Z. */
typedef struct {
    char text[40];
} Timestamp;

/* Microseconds since 1970. */
typedef int64_t Moment;

#define SECOND ((Moment)1000000)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)

/* 2100-01-01. Each month with a measurement costs a partition, so the range has an end. */
#define END_OF_TIME (4102444800 * SECOND)

Timestamp clock_format(Moment moment);

/* False if there is no such day or time, or it lies outside the range. */
bool clock_from_calendar(struct tm given, long offset_s, Moment *moment);

/* Seconds from an arbitrary start. Setting the date does not move it. */
double clock_seconds(void);

void clock_sleep(double seconds);

/* Now, on the wall clock. */
Moment clock_moment(void);

/* Now, to the millisecond. */
Timestamp clock_now(void);

/* Such as "45 s", "12 min", "3 h" or "5 days". */
Timestamp clock_describe(double seconds);

/* Reads a time with a zone, in the years 1970 to 2099. */
bool clock_read(const char *text, Moment *moment);

/* The same, and gives it in UTC to the microsecond. */
bool clock_parse(const char *text, Timestamp *timestamp);
