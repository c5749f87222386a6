/* A request's query parameters, as a filter. */
#pragma once

#include "server/http/request.h"

/* `allowed` ends with NULL. Any other parameter is an error, because a mistyped filter that was ignored
 * would give wrong rows. The caller owns the object. */
json_t *query_read(const Request *request, const char *const *allowed, Error *error);
