/* What the verdicts on drivers mean for each device. */
#pragma once

#include "server/analysis/signal.h"
#include "server/analysis/verdicts.h"

/* Adds a signal for each device that a harmful driver slows. Then takes each proven effect out of the
 * series, so that it is not found again device by device. `switches` are those of drivers. */
void drivers_apply(Panel *panel, const Switches *switches, const Verdicts *verdicts, Signals *signals);

/* Whether a step that is left at that run is only this device's share of a proven effect. */
bool drivers_explain(const Verdicts *verdicts, const Series *series, size_t run, double size);
