/* What an admin asks of hosts, from the API or the command line. */
#pragma once

#include "server/store/store.h"

/* Asks the daemons that `order` picks for a run; docs/api.md has its fields. Gives the counts, which the
 * caller owns, or NULL: with ERROR_ABSENT if it picks no enrolled host. `token_id` may be NULL. */
json_t *orders_request_runs(Store *store, const json_t *order, const char *token_id, Error *error);

/* Lets one new key take the host's name within a day, or takes that back. */
bool orders_release_host(Store *store, const char *host, bool is_released, Error *error);
