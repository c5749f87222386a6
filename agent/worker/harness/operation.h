/* Measures what is not one kernel, such as a transfer or a round trip, by the time that it reports. */
#pragma once

#include "agent/worker/harness/harness.h"

/* Each callback gets `state`. `reset` and `verify` are as in an Experiment. */
typedef struct {
    double work; /* of one run; see evidence.h */
    void *state;
    bool (*run)(void *state, double *seconds, Error *error); /* gives the part of its time that counts */
    bool (*reset)(void *state, Error *error);                /* not needed if each run has new data */
    bool (*verify)(void *state, size_t runs, Error *error);
} Operation;

/* Adds the value and its evidence to `result`, and only once the output has been verified. */
bool operation_measure(const Harness *harness, const Operation *operation, Result *result, Error *error);

/* For one point of a curve: the median of a few verified runs. */
bool operation_glance(const Harness *harness, const Operation *operation, double *seconds, Error *error);
