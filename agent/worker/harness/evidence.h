/* What a measurement saw, and how it reads in a result. */
#pragma once

#include "agent/worker/harness/sampler.h"

typedef struct {
    /* Of one launch. A value is this over seconds, or seconds over this where lower is better: so 1 for a GB
     * in GB/s, and 1e-6 for one step in us. */
    double work;
    Timing cold; /* no launches if there was none to speak of */
    WarmUp warm_up;
    Samples samples;
} Evidence;

/* Adds the value, its interval, the samples and the warm-up to `result`. */
void evidence_add(const Evidence *evidence, Result *result);

/* Adds the median of `values`, with its interval and spread, and the values as samples. */
void evidence_add_values(const double *values, size_t count, Result *result);
