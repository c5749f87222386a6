/* What an admin asks of hosts, from the API or the command line. */
#pragma once

#include "server/admin/actor.h"
#include "server/store/store.h"

#define ORDERS_LONGEST_BURN_S 86400

/* Asks the daemons that `order` picks for a run; docs/api.md has its fields. Gives the counts, which the
 * caller owns, or NULL: with ERROR_ABSENT if it picks no enrolled host, and with
 * ERROR_CONFLICT if none of them allows its burn. */
json_t *orders_request_runs(Store *store, const json_t *order, const Actor *actor, Error *error);

/* Lets one new key take the host's name within a day, or takes that back. */
bool orders_release_host(Store *store, const char *host, bool is_released, const Actor *actor, Error *error);

/* Ends the host's key for good. Its history stays, and so does its hold on the name. */
bool orders_revoke_host(Store *store, const char *host, const Actor *actor, Error *error);
