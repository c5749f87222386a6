/* The API's lists, for commands: the same filters and the same items. */
#pragma once

#include "common/cli/settings.h"
#include "server/store/store.h"

/* From the options that are filters. NULL if one is wrong. The caller owns it. */
json_t *listing_filter(const Settings *settings, Error *error);

/* Every item, as an array that the caller owns; NULL on failure. */
json_t *listing_fetch(Store *store, const char *query, const json_t *filter, Error *error);

/* A whole command: prints those columns of the list, or with --json all of it. */
bool listing_show_table(const Settings *settings, const char *query, const char *const *columns,
                        Error *error);
