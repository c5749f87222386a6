/* Work that a server repeats on a thread of its own. They all poll: LISTEN would not survive a pooler. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *name; /* for the log, which says when it starts to fail and when it works again */
    double pause_s;   /* before each turn */
    bool (*turn)(void *context, Error *error);
    void *context;
} Task;

typedef struct Periodic Periodic;

/* NULL on failure. */
Periodic *periodic_start(Task task, Error *error);

/* It starts no further turn, and no longer reports a failure. */
void periodic_cancel(Periodic *periodic);

/* Waits at most so long for a cancelled task to end its turn. */
void periodic_await(Periodic *periodic, double seconds);

/* Cancels it, and returns when its turn has ended. It takes NULL. */
void periodic_stop(Periodic *periodic);
