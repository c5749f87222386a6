/* What this host's devices should read, as the server last said. They are kept for when it is away. */
#pragma once

#include "agent/parent/upload/uplink.h"

/* Makes a check-in ask for them. */
void baselines_ask(json_t *extras);

/* Keeps those of a check-in's reply, if it has any. `reply` may be NULL. */
void baselines_keep(const char *folder, const json_t *reply);

/* An array that the caller owns, fetched anew unless that was done in the last minutes. `age_s` is 0 unless
 * the server could not be asked and older ones stand in; `problem` then says why. */
json_t *baselines_get(Uplink *uplink, double *age_s, Error *problem);
