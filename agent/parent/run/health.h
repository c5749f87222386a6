/* Turns a run's readings into its health. */
#pragma once

#include "agent/parent/run/run.h"

typedef LIST_OF(Reading) Readings;

/* `loaded` were taken while a benchmark kept the device busy, and `last` is the latest of all. Where the
 * memory's clock and bus are known, each streaming result also gets its share of the memory's limit. */
void health_summarise(const Readings *loaded, const Reading *last, Run *run);
