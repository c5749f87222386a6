/* A reference's values, from CSV with the columns metric, value and unit. */
#pragma once

#include <jansson.h>

#include "server/import/options.h"

/* Gives an array of {metric, method, unit, value}, which the caller owns, or NULL. Several rows of one metric
 * give their median, so exported measurements serve too. Rows that name another model, or are disturbed, are
 * left out. */
json_t *figures_read(const char *path, const char *model, const ImportOptions *options, Error *error);
