/* What an admin can decide. Each returns once the findings show it. A thing that does not exist gives
 * ERROR_ABSENT. */
#pragma once

#include "server/admin/actor.h"
#include "server/findings/finding.h"
#include "server/store/store.h"

#define CHOICES_MOST_NOTE_BYTES 4096

/* `state` is acknowledged, accepted, or open to take a choice back. `note` may be NULL. */
bool choices_set_state(Store *store, const char *finding, State state, const char *note, const Actor *actor,
                       Error *error);

bool choices_exclude_run(Store *store, const char *run, bool excluded, const Actor *actor, Error *error);
bool choices_retire_device(Store *store, const char *device_id, bool retired, const Actor *actor,
                           Error *error);
