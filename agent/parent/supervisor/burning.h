/* Takes a set of devices through a burn. They are set up side by side, and then go through its phases at
 * once. */
#pragma once

#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* Gives each run its health and its burn.* results, whatever the drivers do. */
void burn_devices(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                  const FoundDevice *const *devices, Run *runs, size_t count);
