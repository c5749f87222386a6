/* When the daemon may work: quiet hours, as people write them. */
#pragma once

#include "common/error.h"
#include "common/os/clock.h"

#define MINUTES_A_WEEK (7 * 24 * 60)

/* Starts as {0}. The week starts on Sunday, in local time. */
typedef struct {
    bool is_quiet[MINUTES_A_WEEK];
} QuietHours;

/* Adds "22:00-06:00", "Mon-Fri 8-18", "9am-5pm, Sat" and the like. A range that passes midnight belongs to
 * the day on which it starts. */
bool timetable_add_quiet(QuietHours *hours, const char *text, Error *error);

/* The end of the quiet hours that `moment` lies in; 0 if it lies in none. */
Moment timetable_quiet_until(const QuietHours *hours, Moment moment);
