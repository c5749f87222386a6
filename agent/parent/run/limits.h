/* What a device could do by its clocks and its design, so that it can be judged without a sibling. */
#pragma once

#include "agent/parent/run/run.h"

/* Gives SHARE_OF_LIMIT to each result whose limit is known, and the run's health the shares that are judged.
 */
void limits_add_shares(const Reading *last, Run *run);
