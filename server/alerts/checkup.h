/* For an admin who wants to know that alerts will arrive. Each gives a list as the API does, which the caller
 * owns, or NULL. */
#pragma once

#include "server/alerts/destinations.h"
#include "server/store/store.h"

json_t *checkup_list(const Destinations *destinations, Store *store, Error *error);

/* Sends a test message to each destination, or to the one with that `id`; or the weekly digest, as of now, to
 * those that take it. Only that needs `store`. A destination that refuses is no failure here, but an item
 * with an `error`. */
json_t *checkup_send(const Destinations *destinations, const char *id, bool is_weekly, Store *store,
                     Error *error);
