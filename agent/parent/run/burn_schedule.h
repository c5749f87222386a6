/* Which phase of a burn runs when. */
#pragma once

#include "agent/parent/run/plan.h"

typedef struct {
    Phase phase;
    double start_s; /* into the burn */
} Segment;

typedef LIST_OF(Segment) Segments;

/* It begins and ends with the same arithmetic, so that the two can be compared. The caller frees the items.
 */
Segments burn_schedule(const BurnPlan *plan);

double burn_schedule_seconds_of(const Segments *segments, const BurnPlan *plan, Phase phase);
