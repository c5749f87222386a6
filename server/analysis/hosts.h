/* What is wrong with a host as a whole: it has fewer devices than its like, or shares its key. */
#pragma once

#include "server/analysis/signal.h"

/* Each signal is on the first of the host's devices that it concerns. */
void hosts_check(const Device *devices, size_t count, Signals *signals);
