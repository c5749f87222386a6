/* What a device could do by its clocks and its design, so that it can be judged without a sibling. */
#pragma once

#include "agent/parent/run/run.h"

/* Gives SHARE_OF_LIMIT to each result whose limit is known, and the run's health the shares that are judged.
 */
void limits_add_shares(const Reading *last, Run *run);

/* The same for a burn. Its matrix units are judged by their short bursts, which no power limit holds back. */
void limits_add_burn_shares(Result *matrix_bursts, Run *run);

typedef struct {
    double value;     /* NAN if there is no such norm */
    double tolerance; /* the loss of speed that one run may show by chance */
} Norm;

/* What a sound device should give for this result of the run, going by its limit alone. */
Norm limits_norm(const Run *run, const Result *result);
