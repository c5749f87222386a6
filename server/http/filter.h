/* A request's query parameters, checked, as the JSON object that the SQL filters take. Values are strings,
 * times are in UTC, and the labels are gathered into one object. */
#pragma once

#include "server/http/request.h"

#define FILTER_MAX_LIMIT 10000

/* `allowed` ends with NULL. Any other parameter is an error, because a mistyped filter that was ignored
 * would give wrong rows. The caller owns the object. */
json_t *filter_read(const Request *request, const char *const *allowed, Error *error);
