/* Takes a set of devices through a plan. Their workers wait for each other before every benchmark. Then they
 * start it at once, or take turns if they would disturb each other. A benchmark that needs company is set up
 * in turns, and sampled only while every device is known to be at work. */
#pragma once

#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* Gives each run its health, and a result for each metric of the plan, whatever the drivers do. Either all of
 * its jobs need company, or none does. */
void measure_devices(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                     const FoundDevice *const *devices, Run *runs, size_t count);
