/* What one host's devices should read, for its agent's `check`. It names no other host or device. */
#pragma once

#include "server/store/store.h"

/* An array that the caller owns; NULL on failure. docs/openapi.json has the items. */
json_t *baselines_of_host(Store *store, const char *host, Error *error);

/* The values of those models' pinned references, for devices that have no history. Likewise an array, or
 * NULL. What is no text among the `models` is ignored. */
json_t *baselines_of_models(Store *store, const json_t *models, Error *error);
