/* What a reader asks for, checked, as the JSON object that the SQL filters take. Values are strings, times
 * are in UTC, and the labels are gathered into one object. */
#pragma once

#include "common/error.h"
#include "common/text.h"

#define FILTER_MAX_LIMIT 10000

bool filter_add(json_t *filter, const char *name, const char *value, Error *error);
