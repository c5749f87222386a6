/* Runs a command benchmark once, for a set of devices, and watches them meanwhile. */
#pragma once

#include "agent/parent/supervisor/inventory.h"
#include "agent/parent/supervisor/watch.h"

/* As measure_devices, for a plan whose one job is a command. */
void commanding_run(Supervisor *supervisor, const Plan *plan, Courtesy courtesy,
                    const FoundDevice *const *devices, Run *runs, size_t count);

/* The main function of a keeper. */
int commanding_keeper_main(char **words);
