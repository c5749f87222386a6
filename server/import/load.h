/* Stores a batch, whole or not at all. */
#pragma once

#include "server/import/batch.h"
#include "server/store/store.h"

/* `added` counts the values that were not there yet. */
bool load_batch(Store *store, const Batch *batch, const char *path, size_t *added, Error *error);
