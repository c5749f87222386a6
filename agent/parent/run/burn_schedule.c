#include "agent/parent/run/burn_schedule.h"

#include <math.h>

/* Long enough for the arithmetic to heat a card through. A longer burn has several rounds. */
#define ROUND_S 600

/* The memory is tested right after the arithmetic, while it is hot. */
static const struct {
    Phase phase;
    double share;
} ROUND[] = {{PHASE_MATRIX, 25},  {PHASE_VECTOR, 10}, {PHASE_MEMORY, 25},
             {PHASE_TRANSFER, 5}, {PHASE_STEPS, 10},  {PHASE_MATRIX, 25}};

Segments burn_schedule(const BurnPlan *plan) {
    Segments segments = {0};
    size_t rounds = (size_t)fmax(1, floor(plan->seconds / ROUND_S));
    double total = 0;
    for (size_t i = 0; i < rounds * COUNT_OF(ROUND); i++) {
        Phase phase = ROUND[i % COUNT_OF(ROUND)].phase;
        if (phase == PHASE_MATRIX && !(plan->phases >> PHASE_MATRIX & 1))
            phase = PHASE_VECTOR;
        if (!(plan->phases >> phase & 1))
            continue;
        list_add(&segments, ((Segment){phase, total}));
        total += ROUND[i % COUNT_OF(ROUND)].share;
    }
    for (size_t i = 0; i < segments.count; i++)
        segments.items[i].start_s *= plan->seconds / total;
    return segments;
}

double burn_schedule_seconds_of(const Segments *segments, const BurnPlan *plan, Phase phase) {
    double seconds = 0;
    for (size_t i = 0; i < segments->count; i++)
        if (segments->items[i].phase == phase)
            seconds += (i + 1 < segments->count ? segments->items[i + 1].start_s : plan->seconds) -
                       segments->items[i].start_s;
    return seconds;
}
