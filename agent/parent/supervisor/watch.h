/* Watches one device during its run: its health, and whether anyone else uses it. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "common/error.h"

/* Whichever it is, a run that others disturb is marked. */
typedef enum {
    COURTESY_NONE,  /* measures whatever else goes on */
    COURTESY_ASKED, /* somebody waits for the run: gives way to another's job, but not to a little load */
    COURTESY_FULL,  /* nobody does: gives way to anything that would spoil the run */
} Courtesy;

typedef struct Watch Watch;

/* Takes a first look, and waits a few seconds for a busy device. `device` must outlive the watch. */
Watch *watch_start(const json_t *device, const char *root, Courtesy courtesy, long long timeout_s);
void watch_free(Watch *watch);

/* Takes in what has happened since the last call, during which `worker` was in `stage`. Call it often. */
void watch_update(Watch *watch, pid_t worker, const char *stage);

/* Ends the watching. Gives the run's `health`, which the caller owns, and adds facts to its `results`. */
json_t *watch_finish(Watch *watch, json_t *results);

/* Why the run must not begin or go on; NULL while it may. */
const char *watch_objection(const Watch *watch);

/* Why the run's values cannot be trusted; NULL if they can. */
const char *watch_disturbance(const Watch *watch);

/* Why the sensors could not be read; NULL if they could, or there are none. */
const char *watch_fault(const Watch *watch);
