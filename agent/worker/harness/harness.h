/* What a benchmark is given: the device, how hard to try, and how large its buffers may be.
 * experiment.h measures a kernel with it, and operation.h anything else. */
#pragma once

#include "agent/shared/benchmark.h"
#include "agent/shared/profile.h"
#include "agent/worker/harness/gauge.h"

/* Display watchdogs strike at 2 s or later. The margin is for shapes that the tuner finds to be bad. */
#define LONGEST_LAUNCH_S 0.05

struct Harness {
    Rig *rig;
    Profile profile;
    Gauge gauge;
    const char *tuning_folder; /* NULL to keep no tuning */
    bool retune, saves_tuning;
    double tuning_budget_s;
    uint64_t chosen_buffer_bytes; /* 0 unless the user set it */
};

/* Takes the gauge, unless that has been done. */
bool harness_prepare(Harness *harness, Error *error);

static inline bool harness_is_smoke(const Harness *harness) {
    return harness->profile.kind == PROFILE_SMOKE;
}

/* The size for each of `count` buffers that must outgrow the caches. It is also put in `result`. */
bool harness_size_buffers(const Harness *harness, unsigned count, size_t *size_bytes, Result *result,
                          Error *error);

/* Lowers `size_bytes`, a power of two, as sizing_fit does. */
bool harness_fit_buffers(const Harness *harness, unsigned device_count, unsigned host_count,
                         size_t *size_bytes, Error *error);
