/* Commands on several queues, timed together by the host. After a failure further commands do nothing, and
 * batch_end reports it. */
#pragma once

#include "agent/worker/opencl/launch.h"

#define BATCH_MOST_EVENTS 128

/* When a command ran, by the driver's clock, from the moment that the batch's first one was queued. */
typedef struct {
    unsigned queue;
    bool is_kernel;
    double queued_s, start_s, end_s; /* all 0 if the driver does not say */
} Span;

typedef struct {
    unsigned queue;
    cl_event after; /* optional: waits for this */
    cl_event *done; /* optional: gets an event for another queue to wait for; the batch owns it */
} Route;

typedef struct {
    Rig *rig;
    Error *error;
    bool ok, busy[RIG_QUEUES];
    Span *spans;
    cl_event events[BATCH_MOST_EVENTS];
    size_t event_count;
    double start_s;
} Batch;

/* `spans` may be NULL. Otherwise batch_end gives it an entry for each command, which costs an event each. */
void batch_begin(Batch *batch, Rig *rig, Span *spans, Error *error);

void batch_launch(Batch *batch, Route route, const Launch *launch);
void batch_write(Batch *batch, Route route, cl_mem buffer, size_t size_bytes, const void *data);
void batch_read(Batch *batch, Route route, cl_mem buffer, size_t size_bytes, void *data);

/* Waits for all commands so far. */
void batch_wait(Batch *batch);

/* Waits too. `seconds` runs from batch_begin to the end of that wait. */
bool batch_end(Batch *batch, double *seconds);
