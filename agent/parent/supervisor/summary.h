/* Turns samples into the `health` of a run document. */
#pragma once

#include <jansson.h>

/* `loaded` are the samples that were taken while a benchmark kept the device busy, and `last` is the latest
 * of all; it may be NULL. The caller owns the result. */
json_t *summary_of_samples(const json_t *loaded, const json_t *last);

/* Where the memory's clock and bus are known, adds its limit to `health`, and its share of that to each
 * streaming result. `last` is as above. */
void summary_add_shares(const json_t *last, const json_t *device, json_t *health, json_t *results);
