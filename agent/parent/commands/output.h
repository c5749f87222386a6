/* What `run` and `burn` do with their runs: print them and, once enrolled, upload them. */
#pragma once

#include "agent/parent/pass/pass.h"
#include "agent/parent/upload/uplink.h"

#define OUTPUT_USUAL_WAIT_S 900 /* for another measurement */

/* Comes before measuring, so that a bad key does not waste a run. It decides whether the pass is reported. */
bool output_prepare(const Plan *plan, Uplink *uplink, Pass *pass, Error *error);

void output_add(const Pass *pass, Uplink *uplink, const FoundDevice *device, const Run *run);

/* After the pass has ended, so that a server on this machine does not disturb a measurement. It checks in
 * also without a run, since a broken driver is news too. Fails only if a run is neither spooled nor sent. */
bool output_finish(const Pass *pass, Uplink *uplink, Error *error);
