/* What a benchmark is given: the device, how hard to try, and how large its buffers may be.
 * experiment.h measures a kernel with it, and operation.h anything else. */
#pragma once

#include "agent/shared/benchmark.h"
#include "agent/shared/profile.h"
#include "agent/worker/harness/gauge.h"
#include "agent/worker/harness/sampler.h"

/* Display watchdogs strike at 2 s or later. The margin is for shapes that the tuner finds to be bad. */
#define LONGEST_LAUNCH_S 0.05

struct Harness {
    Rig *rig;
    Profile profile;
    Gauge gauge;
    const char *tuning_folder; /* NULL to keep no tuning */
    bool retune, saves_tuning;
    bool only_compiles; /* a smoke run that fills the driver's cache for a real one */
    bool has_company;   /* the host's other devices work while it samples */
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

/* Whether the device has been at work for a while and still is, so that its clocks are up. It goes by the
 * seconds of work that are noted as they end. */
bool harness_is_warm(void);
void harness_note_work(double seconds);

/* Takes the samples, alone or in company. `launches` gets how many that took. */
bool harness_collect(const Harness *harness, const Sampler *sampler, const WarmUp *warm_up, Samples *samples,
                     size_t *launches, Error *error);
