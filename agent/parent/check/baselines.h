/* What this host's devices should read, as the server last said. They are kept for when it is away. */
#pragma once

#include "agent/parent/upload/uplink.h"
#include "agent/shared/device_info.h"
#include "agent/shared/label.h"
#include "common/list.h"

/* Makes a check-in ask for them. */
void baselines_ask(json_t *extras);

/* Keeps those of a check-in's reply, if it has any. `reply` may be NULL. */
void baselines_keep(const char *folder, const json_t *reply);

typedef struct {
    double value;     /* NAN if there is no such norm */
    double tolerance; /* the loss of speed that one run may show by chance */
} Norm;

typedef struct {
    DeviceInfo device; /* has at least a uid */
    Label metric, unit;
    double method;
    Norm past, cohort;
} Baseline;

typedef LIST_OF(Baseline) Baselines;

/* Fetched anew, unless that was done in the last minutes. `age_s` is 0 unless the server could not be asked
 * and older ones stand in; `problem` then says why. The caller frees the items. */
Baselines baselines_get(Uplink *uplink, double *age_s, Error *problem);
