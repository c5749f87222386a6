/* What a worker tells its parent while it works. Only the working thread does, so that a driver which holds
 * that thread silences the worker. Nothing here may be called within a timed stretch. */
#pragma once

#include "agent/shared/events.h"

void progress_stage(Stage stage);

/* Both may be called at any rate. Few are sent, since each wakes the parent, perhaps on a core that is being
 * measured. */
void progress_heartbeat(void);
void progress_sample(const Result *result, double work, double seconds);
