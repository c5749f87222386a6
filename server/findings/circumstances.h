/* What else changed on a device at the moment when a finding began. */
#pragma once

#include <jansson.h>

/* `before` and `after` are the set-ups of a few runs on each side, in order: objects with the driver, the
 * context and the health readings. Gives an array of {"what", "from", "to"}, which the caller owns. */
json_t *circumstances_compare(const json_t *before, const json_t *after);

/* The change of that name, borrowed, or NULL. */
const json_t *circumstances_find(const json_t *changes, const char *what);
