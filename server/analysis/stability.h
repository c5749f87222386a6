/* Devices that are much noisier than their siblings, or have two speeds. */
#pragma once

#include "server/analysis/signal.h"

/* Raises the noise of each such series, so that its swings are not also found as steps. */
void stability_check(Panel *panel, Signals *signals);
