/* Turns a run's readings into its health. */
#pragma once

#include "agent/parent/run/run.h"

typedef LIST_OF(Reading) Readings;

/* `loaded` were taken while a benchmark kept the device busy, and `last` is the latest of all. Results
 * also get their shares of the hardware's limits. */
void health_summarise(const Readings *loaded, const Reading *last, Run *run);
