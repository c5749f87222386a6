/* What a reader asks for, checked, as the JSON object that the SQL filters take. Values are strings, times
 * are in UTC, and the labels are gathered into one object. */
#pragma once

#include "common/error.h"
#include "common/text.h"
#include "server/store/store.h"

#define FILTER_MAX_LIMIT 10000
#define FILTER_MOST_SIDES 6 /* of a comparison */

bool filter_add(json_t *filter, const char *name, const char *value, Error *error);

/* Puts a host's present name in place of a former one, which would otherwise seem to have no findings.
 * `filter` may be NULL. */
bool filter_follow_renames(json_t *filter, Store *store, Error *error);

/* Whether it names a host, or devices by their ids. */
bool filter_names_few(const json_t *filter);

/* With their defaults. */
size_t filter_limit(const json_t *filter);
size_t filter_cursor(const json_t *filter);
