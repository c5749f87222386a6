/* Where a worker waits for its parent's word in the midst of a benchmark. */
#pragma once

#include "agent/shared/events.h"
#include "agent/worker/harness/sampler.h"

/* Idles until the gate opens. */
void gate_wait(Gate gate);

/* Takes samples for `window_s` while the host's other devices work too. It begins only once all of them are
 * loaded, and keeps its own device loaded until all have their samples. `launches` counts all of that work.
 */
bool gate_collect(Sampler sampler, double window_s, const WarmUp *warm_up, Samples *samples, size_t *launches,
                  Error *error);
