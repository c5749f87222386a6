/* What each change of version did to one device, less what happened over the same days to those that kept
 * theirs. */
#pragma once

#include "server/analysis/fleet.h"

/* Runs on each side: enough to average noise, too few for much else to happen. */
#define SWITCH_WINDOW 8

typedef struct {
    Series *series;
    Subject subject;
    const char *from, *to;
    size_t start, end;    /* its runs on the new version */
    double before, after; /* its levels on either side */
    double effect, error; /* after - before, corrected if `controls` is not 0 */
    size_t controls;

    size_t runs_before, runs_after; /* that those levels come from */
    size_t dips;                    /* of the runs after, those that are clearly slower than before */
    size_t dips_at_end;             /* of those, the ones that no normal run follows */
    size_t slow_runs; /* the runs after that show a negative effect; 0 unless it began with the switch */
} Switch;

typedef LIST_OF(Switch) Switches;

/* By series, then by time. In a part of a cohort they have no controls. */
Switches switches_find(Panel *panel, Subject subject);

/* The series that kept one version through at least one of these switches. */
size_t switches_count_stayers(const Panel *panel, const Switch *switches, size_t count);
