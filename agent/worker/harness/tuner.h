/* Finds the fastest shape in a space: among its challengers, and then one axis at a time. It gives a shape
 * and no timing, so that a lucky trial can never become a result. It knows nothing of OpenCL. */
#pragma once

#include "agent/shared/space.h"
#include "common/error.h"

typedef struct {
    /* Lowers the local size to what this shape allows, and leaves it compiled. False if it cannot run here.
     */
    bool (*fit)(void *context, Shape *shape);
    /* Runs a fitted shape once. */
    bool (*time)(void *context, const Shape *shape, double *seconds, Error *error);
    /* When true, the best shape so far is taken. */
    bool (*out_of_time)(void *context);
    void *context;
} Trials;

/* `best` comes in as a fitted shape to start from. */
bool tuner_search(const Space *space, const Trials *trials, Shape *best, Error *error);
