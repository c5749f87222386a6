/* Turns a kernel into a result: cold launch, tuning, warm-up, fresh samples, verification. */
#pragma once

#include "agent/shared/space.h"
#include "agent/worker/harness/harness.h"

/* Long against the start and the tail of a launch, and short against any watchdog. */
#define USUAL_LAUNCH_S 0.004

/* One way to run an experiment. */
typedef struct {
    Shape shape;
    double scale;    /* the work wanted of a launch, in an experiment that has a `launch_s` */
    Launch launch;   /* `lay_out` finds the kernel and the shape's local size here, and sets the rest */
    uint32_t rounds; /* for a kernel that loops */
    double work;     /* of a launch; see evidence.h */
} Setup;

/* Each callback gets `state`. */
typedef struct {
    KernelSource source;
    const char *kernel;
    Space space;
    uint64_t size;     /* of the problem; each size is tuned apart */
    double launch_s;   /* 0 if a launch's work is fixed; otherwise it is scaled to take this long */
    double rest_share; /* 0 for the usual rest after a burst; otherwise its share of the burst's time */
    void *state;
    void (*lay_out)(void *state, Setup *setup);
    bool (*bind)(void *state, const Setup *setup, Error *error);
    /* Optional, before each sample: changes what should not matter, so that its effect averages out. */
    void (*vary)(void *state);
    /* Wipes what earlier launches wrote, so that only the timed ones can pass the check. */
    bool (*reset)(void *state, const Setup *setup, Error *error);
    /* Checks what has been written since the reset, in `launches` launches. */
    bool (*verify)(void *state, const Setup *setup, size_t launches, Error *error);
} Experiment;

/* Adds the value and its evidence to `result`, and only once the output has been verified.
 * `chosen`, which may be NULL, gets the setup that was measured. */
bool experiment_measure(const Harness *harness, const Experiment *experiment, Result *result, Setup *chosen,
                        Error *error);

/* For one point of a curve: the median of a few verified launches. Of `setup` it takes the shape, and the
 * scale as a first guess, and fills in the rest. */
bool experiment_glance(const Harness *harness, const Experiment *experiment, Setup *setup, double *seconds,
                       Error *error);

/* Builds a shape, lowers its local size to what is allowed, lays it out and binds its arguments. */
bool experiment_prepare(const Harness *harness, const Experiment *experiment, Setup *setup, Error *error);

/* A `lay_out` for kernels that loop: as many rounds as the scale asks for, and fewer than `items`
 * work-items only where two rounds would be too much. `work` is that of one work-item in one round. */
void experiment_spread(Setup *setup, size_t items, double work);
