/* One device's way through a plan: its worker, its watch and its results. A worker that crashes or hangs
 * costs only the benchmark that it was in. */
#pragma once

#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* Starts with its first five fields. */
typedef struct {
    const Supervisor *supervisor;
    const Plan *plan;
    const FoundDevice *device;
    Run *run;
    Watch *watch;
    Child *worker; /* NULL between two */
    bool without_cache;
    bool is_spoilt; /* the worker has run a kernel that may have harmed its context */
    Stage stage;
    Gate gate;         /* at which the worker waits */
    size_t job;        /* the first that lacks a result */
    unsigned answered; /* a bit for each of its metrics that has one */
    bool is_trying;    /* that job has been in STAGE_TRYING */
    int timeouts;
} Measurement;

bool measurement_has_work(const Measurement *m);

/* After each turn of the loop: sees to it that the device has a worker that can do its next job, or none if
 * there is no such job. */
void measurement_tend(Measurement *m);

void measurement_open_gate(Measurement *m);

/* Gives each metric that is left a result that says why. */
void measurement_skip_the_rest(Measurement *m);
