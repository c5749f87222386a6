/* A worker process, seen from outside. Nothing here waits without a deadline. */
#pragma once

#include <jansson.h>

#include "common/error.h"

typedef struct Process Process;

typedef enum {
    HEARD_MESSAGE,
    HEARD_DEATH,
    HEARD_NOTHING, /* by the deadline */
} Heard;

/* Starts a worker that sees the driver `library` alone. `state_folder` may be NULL. */
Process *process_start(const char *library, const json_t *request, const char *state_folder, Error *error);

/* Waits for the next message, which the caller then owns, until `deadline_s` on clock_seconds().
 * The worker's log messages are logged, not returned. */
Heard process_listen(Process *process, double deadline_s, json_t **message);

/* Gives the worker `patience_s` to exit, kills it and its children, and frees `process`.
 * If `ending` is given, it gets how the worker ended and the last thing that it printed. */
void process_end(Process *process, double patience_s, Error *ending);
