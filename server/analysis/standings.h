/* Where each device of a cohort stands among the others, at one time. */
#pragma once

#include "server/analysis/signal.h"

/* Levels are like those of the device's series. */
typedef struct {
    /* Given. */
    double level, error;
    bool has_moved; /* it came to that level by a step or a drift */

    /* Worked out. */
    bool is_judged;   /* false if there is nothing to compare it with */
    double reference; /* the level that it should have */
    double reference_error;
    double threshold;  /* how far below that it may be */
    size_t peers;      /* the devices that it was judged among */
    Shape shape;       /* if it is slow: SHAPE_LEVEL, SHAPE_BATCH or SHAPE_REFERENCE */
    const char *trait; /* what sets it or its group apart; NULL if nothing is known to */
    double norm;       /* the cohort's level if the device is in a healthy group below that, else NAN */
    bool is_ordinary;  /* neither slow nor fast: it counts towards the spread */
} Standing;

struct Groups;

/* `standings` has one for each series of the panel. The groups are given for a part of a cohort, and else
 * formed. */
void standings_judge(const Panel *panel, struct Groups *groups, Standing *standings);

static inline bool standing_is_slow(const Standing *standing, double level) {
    return standing->is_judged && level < standing->reference - standing->threshold;
}
