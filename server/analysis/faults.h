/* Faults that a device reports outright: failed results, timeouts and bad health readings. */
#pragma once

#include "server/analysis/signal.h"

/* Takes values, not levels. If the metric `counts_errors`, any value above 0 is a fault. */
void faults_in_results(const Panel *panel, const Series *series, bool counts_errors, Signals *signals);

void faults_in_health(const Device *device, Signals *signals);

/* A reading as a number, whether it came as one or, from an import, as text. NAN if it is neither. */
double faults_reading(const json_t *readings, const char *name);

/* NAN without the reading. A power limit is left out: a healthy card under full load sits at it. */
double faults_count_harmful_throttles(const json_t *readings, const char *name);
