/* Faults that a device's health readings show. */
#pragma once

#include "server/analysis/signal.h"

/* NAN unless most of the cohort agrees. */
double health_usual_nvlinks(const Devices *cohort);

void health_check(const Devices *devices, double usual_nvlinks, Signals *signals);

/* The same for a count of memory errors that was imported as a metric. Takes values, not levels. */
void health_check_counter(const Panel *panel, const Series *series, Role role, Signals *signals);
