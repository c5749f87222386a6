/* Which alerts a destination takes: the words after its address, such as `label=rack=b4 severity=critical
 * weekly`. */
#pragma once

#include "common/error.h"
#include "common/text.h"

/* Gives a route of sql/functions/reaches.sql, which the caller owns, or NULL. The error quotes no more of a
 * word than its name, since the word could be a piece of a secret URL. */
json_t *routing_read(const char *conditions, Error *error);

/* The same words again, for people. The caller frees them. */
char *routing_describe(const json_t *routes);
