/* A worker or a sensor, seen from outside. Nothing here waits without a deadline. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "common/error.h"

typedef struct Process Process;

typedef enum {
    HEARD_MESSAGE,
    HEARD_DEATH,
    HEARD_NOTHING, /* by the deadline */
} Heard;

/* Starts this program with `command`, seeing the driver `library` alone. That and `state_folder` may be NULL.
 * Refuses while one that was started for the same driver and device cannot be killed, or they would pile up.
 */
Process *process_start(const char *command, const char *library, const json_t *request,
                       const char *state_folder, Error *error);

pid_t process_id(const Process *process);

/* Waits for the next message, which the caller then owns, until `deadline_s` on clock_seconds().
 * A deadline that has passed still gives what has arrived. Log messages are logged, not returned. */
Heard process_listen(Process *process, double deadline_s, json_t **message);

/* Gives the worker `patience_s` to exit, kills it and its children, and frees `process`.
 * If `ending` is given, it gets how the worker ended and the last thing that it printed; its kind is
 * ERROR_UNAVAILABLE if the worker could not be killed. */
void process_end(Process *process, double patience_s, Error *ending);
