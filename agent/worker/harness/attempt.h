/* One experiment under way: what experiment.c, which measures it, shares with tuning.c, which shapes it. */
#pragma once

#include "agent/worker/harness/experiment.h"

typedef struct {
    const Harness *harness;
    const Experiment *experiment;
    Setup setup;
    enum {
        SHAPE_SEARCHED, /* or about to be */
        SHAPE_CACHED,
        SHAPE_INHERITED, /* from another driver, or another device of the model */
    } origin;
    double inherited_rate; /* work a second, where that shape won */
    bool is_cut_short;     /* the search ran out of time */
} Attempt;

/* A burst of launches, and the rest after it. */
bool attempt_burst(const Attempt *attempt, const Launch *launch, size_t launches, Timing *timing,
                   Error *error);

/* Prepares the setup, and changes its scale until a launch takes about the experiment's `launch_s`. */
bool attempt_scale(Attempt *attempt, Error *error);

/* Gives the setup the shape to begin with: this device's, one that has won elsewhere, or the space's start.
 */
void tuning_recall(Attempt *attempt);

/* Searches on from that shape, unless it is known to be good, and scales the winner. */
bool tuning_search(Attempt *attempt, Error *error);

/* For a shape that has been measured and verified. With a `rate`, in work a second, others may inherit it. */
void tuning_remember(const Attempt *attempt, double rate);

/* Stands in for the search in a smoke run. It runs the kernel's other branches too or, in a harness that only
 * compiles, builds the shapes that the search will begin with. */
bool tuning_rehearse(Attempt *attempt, Error *error);
