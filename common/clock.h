/* Durations, and times as RFC 3339 text. */
#pragma once

#include "common/base.h"

/* UTC, such as 2026-12-01T03:00:00.250Z. */
typedef struct {
    char text[40];
} Timestamp;

/* Seconds from an arbitrary start. Setting the date does not move it. */
double clock_seconds(void);

void clock_sleep(double seconds);

/* Now, to the millisecond. */
Timestamp clock_now(void);

/* Reads a time with a zone, in the years 1970 to 2099, and gives it in UTC to the microsecond. */
bool clock_parse(const char *text, Timestamp *timestamp);
