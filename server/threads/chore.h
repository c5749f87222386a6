/* Work that a server repeats on a thread of its own. They all poll: LISTEN would not survive a pooler. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *name; /* for the log, which says when it starts to fail and when it works again */
    double pause_s;   /* before each turn */
    bool (*turn)(void *context, Error *error);
    void *context;
} Duty;

typedef struct Chore Chore;

/* NULL on failure. */
Chore *chore_start(Duty duty, Error *error);

/* It starts no further turn, and no longer reports a failure. */
void chore_dismiss(Chore *chore);

/* Waits at most so long for a dismissed chore to end its turn. */
void chore_await(Chore *chore, double seconds);

/* Dismisses it, and returns when its turn has ended. It takes NULL. */
void chore_stop(Chore *chore);
