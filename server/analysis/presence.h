/* Hosts that go silent and devices that vanish, each judged by its own schedule. */
#pragma once

#include "server/analysis/signal.h"

/* Also marks the devices that are overdue: not silent yet, but well on the way. */
void presence_check(Device *devices, size_t count, Moment now, Signals *signals);
