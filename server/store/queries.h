/* The files of sql/queries. A query starts at a line "-- name: NAME" and ends at the next one. */
#pragma once

#include "common/error.h"

/* The caller frees the text. */
char *queries_find(const char *name, Error *error);
