/* The files of sql/queries. A query starts at a line "-- name: NAME" and ends at the next one. */
#pragma once

#include "common/error.h"

/* The text lasts as long as the process. */
const char *queries_find(const char *name, Error *error);
