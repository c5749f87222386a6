/* What a device's other metrics, and its cohort's other devices, say of each of its signals. */
#pragma once

#include "server/analysis/signal.h"

/* What is known of one device in each area. It starts as {0}. */
typedef struct {
    Moment judged_at[AREA_COUNT]; /* its latest value that had siblings or a past to be judged by */
    bool is_faster[AREA_COUNT];   /* than its siblings, in some metric */
} Coverage;

/* Changes, drops and reorders the signals of a cohort. `coverage` has one for each device. */
void crosscheck_signals(const Devices *cohort, const Coverage *coverage, Signals *signals);
