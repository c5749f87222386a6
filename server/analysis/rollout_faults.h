/* What speaks against a rollout other than speed: failures, lost metrics and lost devices. */
#pragma once

#include "server/analysis/rollouts.h"

/* Takes values, not levels. Gives how many of the devices that moved had this metric as a matter of course,
 * and so should have it now. */
size_t rollout_check_results(Rollout *rollout, const Panel *panel);

/* `signals` are all of the cohort's, and `absences` those of presence.h. */
void rollout_check_devices(Rollout *rollout, const Devices *cohort, const Signals *signals,
                           const Signals *absences);
