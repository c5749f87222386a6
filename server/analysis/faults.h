/* Results that are no value: wrong ones, errors and timeouts. */
#pragma once

#include "server/analysis/signal.h"

/* A fault that comes back within so many good runs is the same fault, and then needs as many to be over. */
#define CALM_RUNS_AFTER_RELAPSE 5

/* Takes values, not levels. */
void faults_find(const Panel *panel, const Series *series, Signals *signals);
