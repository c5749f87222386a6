/* What each change of driver did to one device, less what happened over the same days to those that kept
 * theirs. */
#pragma once

#include "server/analysis/fleet.h"

typedef struct {
    Series *series;
    const char *from, *to;
    size_t start, end;    /* its runs on the new driver */
    double before, after; /* its levels on either side */
    double effect, error; /* after - before, corrected if `controls` is not 0 */
    size_t controls;
} Switch;

typedef LIST_OF(Switch) Switches;

/* By series, then by time. */
Switches switches_find(Panel *panel);

/* The series that kept one driver through at least one of these switches. */
size_t switches_count_stayers(const Panel *panel, const Switch *switches, size_t count);
