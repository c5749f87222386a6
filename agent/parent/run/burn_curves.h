/* A burn's speeds and readings over time, each in a few hundred points however long it was. */
#pragma once

#include "agent/parent/run/burn_record.h"

/* Gives the result its curve and its samples. The phase has at least one stint. */
void burn_curves_add_speed(const PhaseRecord *phase, double burn_s, Result *result);

/* Temperatures, clock and power, as far as the sensors gave them. */
void burn_curves_add_gauges(const BurnRecord *record, Result *result);
