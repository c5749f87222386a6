/* What one metric's speed says for and against a rollout. */
#pragma once

#include "server/analysis/rollouts.h"
#include "server/analysis/verdicts.h"

/* Takes levels, before any driver's effect is taken out. `expected` comes from rollout_check_results. */
void rollout_check_speed(Rollout *rollout, const Panel *panel, const Switches *switches,
                         const Verdicts *verdicts, size_t expected);

/* Looks among the panel's signals for slowdowns that came some time after the move, and spared those that
 * stayed. */
void rollout_check_later_losses(Rollout *rollout, const Panel *panel, const Signal *signals, size_t count);
