/* What a device's other metrics, and its cohort's other devices, say of each of its signals. */
#pragma once

#include "server/analysis/signal.h"
#include "server/analysis/traits.h"

/* What is known of one device in each area. It starts as {0}. */
typedef struct {
    Moment judged_at[AREA_COUNT]; /* its latest value that had siblings or a past to be judged by */
    bool is_faster[AREA_COUNT];   /* than its siblings, in some metric */
} Coverage;

/* Slots whose link is narrow or slow by design, and what the best of them reads. */
typedef struct {
    Trait slots;
    double usual;
} NarrowSlots;

/* What a cohort's signals show of its design. It starts as {0}. */
typedef struct {
    NarrowSlots narrow[2]; /* in width, and in generation */
    json_t *twins; /* for a metric with a healthy slower group, the metrics that show the same group */
} Design;

void design_free(Design *design);

/* Changes, drops and reorders the signals of some devices. `coverage` has one for each of them. The design is
 * given if they are a part of their cohort, and else learned. */
void crosscheck_signals(const Devices *devices, const Coverage *coverage, bool is_part, Design *design,
                        Signals *signals);
