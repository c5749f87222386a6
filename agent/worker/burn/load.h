/* What a device does in one phase of a burn. A mismatch is reported and is no failure: the load goes on. */
#pragma once

#include "agent/worker/harness/harness.h"

/* Long against the check that follows it, and short against a watchdog and a step of the load. */
#define BURN_LAUNCH_S 0.025

typedef struct {
    /* Optional. `result` may get an instruction and notes. The rig keeps the memory until the worker ends. */
    bool (*set_up)(const Harness *harness, const BurnOrder *order, Result *result, Error *error);
    /* A short piece of work, and its check. */
    bool (*work)(const Harness *harness, Error *error);
    /* Optional, as the phase ends: does what the phase must not go without. */
    bool (*leave)(const Harness *harness, Error *error);
} Load;

extern const Load MATRIX_LOAD, VECTOR_LOAD, MEMORY_LOAD, TRANSFER_LOAD, STEPS_LOAD;

/* Each tells the parent, under the present phase. Efforts may come at any rate. */
void load_enter(Phase phase);
void load_add_effort(Effort effort);
void load_report(Mismatch mismatch);
void load_flush(void);
