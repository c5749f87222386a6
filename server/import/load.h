/* Stores a batch, whole or not at all. */
#pragma once

#include "server/admin/actor.h"
#include "server/import/batch.h"
#include "server/store/store.h"

/* Gives what the batch held and how much of it was new, as the API does; NULL on failure. The caller owns it.
 * A dry run checks as much, and stores nothing. */
json_t *load_batch(Store *store, Batch *batch, const char *path, const Actor *actor, bool is_dry_run,
                   Error *error);
