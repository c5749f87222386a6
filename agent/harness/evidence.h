/* What a measurement saw, and how it reads in a run document. */
#pragma once

#include <jansson.h>

#include "agent/harness/sampler.h"

typedef struct {
    double work_per_launch;
    Timing cold;
    bool tuning_cached, tuning_cut_short;
    WarmUp warm_up;
    Samples samples;
} Evidence;

/* Adds the value, its interval, the samples and the notes to `result`. Takes over `shape`. */
void evidence_add(const Evidence *evidence, json_t *shape, json_t *result);
