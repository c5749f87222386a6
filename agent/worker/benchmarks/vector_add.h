/* One job done in two ways: handed to the device as a newcomer would, and in a plain loop on the host. */
#pragma once

#include "agent/worker/harness/operation.h"
#include "agent/worker/verification/cycle.h"

typedef enum {
    PHASE_ALLOCATE,
    PHASE_UPLOAD,
    PHASE_KERNEL,
    PHASE_READ,
    PHASES
} OffloadPhase;

typedef struct {
    Rig *rig;
    cl_kernel kernel;
    size_t most_elements;
    float *a, *b, *sum, c;
    size_t shift; /* into `b`, and another in every run, so that a stale sum cannot pass */
    double build_s;

    /* The caller sets these before each use. */
    size_t elements;
    uint32_t steps;      /* multiply-adds on each sum */
    bool leaves_waiting; /* to the blocking read, instead of waiting after each phase */

    double fastest_s[PHASES]; /* in the device's fastest run since the reset */
} VectorAdd;

bool vector_add_set_up(const Harness *harness, VectorAdd *job, Error *error);

/* The device's time includes all phases. The caller sets `work`. */
Operation vector_add_on_device(VectorAdd *job);
Operation vector_add_on_host(VectorAdd *job);
