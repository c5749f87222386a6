/* Takes a set of devices through a plan, with a worker and a watch for each. The workers wait for each other
 * before every benchmark, and so start it together. One that crashes or hangs costs only its own device's
 * results. */
#pragma once

#include "agent/parent/run/plan.h"
#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* Gives each run its health, and a result for each metric of the plan, whatever the drivers do. */
void measure_devices(const Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                     const FoundDevice *const *devices, Run *runs, size_t count);
