/* Every launch is timed twice, by the driver's events and by the host's clock. This decides which to
 * believe. Events leave out the cost of launching, but some drivers' are zero, scaled or run backwards. */
#pragma once

#include "common/base.h"

typedef struct {
    double event_s; /* 0 when the driver gave none */
    double host_s;  /* from before the enqueue to the end of the wait */
} Timing;

/* `overhead_s` is the host time of a launch that does nothing. */
bool timing_events_agree(const Timing *timings, size_t count, double overhead_s);

/* The believable duration of a single launch. */
double timing_seconds(Timing timing, double overhead_s);
