/* The command benchmarks of a run: for which devices each is started, and how its results join their runs. */
#pragma once

#include "agent/parent/pass/runs.h"

/* Runs the plan, whose jobs are all commands, and adds to the runs that `devices` have just had. A command
 * for the host runs on all of the devices that it is meant for, whichever of them are due. */
void commands_run(Pass *pass, const Plan *plan, const RunListener *listener,
                  const FoundDevice *const *devices, Run *runs, size_t count);
