/* Hosts that go silent and devices that vanish, each judged by its own schedule. */
#pragma once

#include "server/analysis/signal.h"

void presence_check(const Device *devices, size_t count, Moment now, Signals *signals);
