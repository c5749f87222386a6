/* Where each device of a cohort stands among the others, at one time. */
#pragma once

#include "server/analysis/fleet.h"

typedef struct {
    /* Given. */
    const char *driver;
    double level, error;

    /* Worked out. */
    double reference; /* the level that it should have */
    double reference_error;
    double threshold; /* how far below that it may be */
    size_t peers;     /* the devices that the reference comes from */
    bool is_ordinary; /* neither slow nor fast: it counts towards the reference and the spread */
    bool is_alone;    /* judged against another driver's devices, for want of others on its own */
} Standing;

/* `standings` has one for each series of the panel. */
void standings_judge(const Panel *panel, Standing *standings);

static inline bool standing_is_slow(const Standing *standing, double level) {
    return level < standing->reference - standing->threshold;
}
