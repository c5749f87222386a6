/* Turns an experiment into a result: cold launch, tuning, warm-up, fresh samples, verification. */
#pragma once

#include "agent/harness/space.h"
#include "agent/opencl/rig.h"
#include "agent/profile.h"

/* What a benchmark is given. */
typedef struct {
    Rig *rig;
    const Profile *profile;
    const char *tuning_folder; /* NULL to keep no tuning */
    bool retune;
    double tuning_budget_s;
    uint64_t chosen_buffer_bytes; /* 0 unless the user set it */
    void (*report_stage)(const char *stage);
} Harness;

/* What a benchmark gives. Each callback gets `state`. */
typedef struct {
    const char *file; /* under kernels/ */
    const char *kernel;
    Space space;
    uint64_t size;          /* of the problem; each size is tuned apart */
    double work_per_launch; /* in the metric's unit times seconds: GB for GB/s */
    void *state;
    size_t (*global_size)(void *state, const Shape *shape);
    bool (*set_arguments)(void *state, const Launch *launch, Error *error);
    /* Optional, before each sample: changes what should not matter, so that its effect averages out. */
    void (*vary)(void *state);
    /* Wipes what earlier launches wrote, so that only the timed ones can pass the check. */
    bool (*reset)(void *state, Error *error);
    /* Checks what `launch` has written since the reset, in `launches` launches. */
    bool (*verify)(void *state, const Launch *launch, size_t launches, Error *error);
} Experiment;

/* Adds the value and its evidence to `result`, and only once the output has been verified. */
bool harness_measure(const Harness *harness, const Experiment *experiment, json_t *result, Error *error);

/* The size for each of `count` buffers that must outgrow the caches. It is also put in `result`. */
bool harness_size_buffers(const Harness *harness, unsigned count, size_t *size_bytes, json_t *result,
                          Error *error);
