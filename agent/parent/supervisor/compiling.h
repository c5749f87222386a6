/* Shortens a first run. Drivers compile one kernel at a time in a process, but keep what they have compiled
 * on disk. So helpers, each a worker of its own, rehearse the benchmarks side by side before anything is
 * measured. Their results are thrown away, and whatever goes wrong with them is left for the real run to
 * find. */
#pragma once

#include "agent/parent/supervisor/inventory.h"

/* For the plan's jobs from `first` on. It returns when the helpers have gone, and does nothing for a model
 * that it has served under this supervisor. */
void compile_ahead(Supervisor *supervisor, const FoundDevice *device, const Plan *plan, size_t first);
