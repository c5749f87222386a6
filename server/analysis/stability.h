/* Unstable devices: much noisier than their siblings, or with two speeds. */
#pragma once

#include "server/analysis/signal.h"

/* Raises the noise of a series that is unstable, so that its swings are not also taken for steps. */
void stability_check(const Panel *panel, Series *series, Signals *signals);
