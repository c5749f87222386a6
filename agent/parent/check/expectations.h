/* What the server expects of this host's devices, and what it holds against them. It is kept for when the
 * server is away. docs/openapi.json has the fields. */
#pragma once

#include "agent/parent/run/limits.h"
#include "agent/parent/upload/uplink.h"

/* Makes a check-in ask for all of it. */
void expectations_ask(const char *folder, json_t *extras);

/* Keeps what a check-in's reply has of it. `reply` may be NULL. */
void expectations_keep(const char *folder, const json_t *reply);

/* One with a uid is that device's own. One without is a model's pinned reference. */
typedef struct {
    DeviceInfo device;
    Label metric, unit;
    double method; /* 0 for any */
    Norm past, cohort, reference;
} Baseline;

/* One device's part in a finding that is not over. The texts are never NULL. */
typedef struct {
    const char *id, *state, *title, *uid, *platform, *kind, *shape, *metric, *area, *reason_code;
    double value, reference, change;
} OpenFinding;

/* Starts as {0}. */
typedef struct {
    LIST_OF(Baseline) baselines;
    LIST_OF(OpenFinding) findings;
    json_t *stored;      /* owns their texts */
    bool has_been_asked; /* by this process */
    char *remark;        /* why they may be out of date; NULL if they are not */
} Expectations;

/* Asks for the findings, and for the baselines if those at hand are old, or the findings or the `models` have
 * changed. A second call asks only for new models. Takes over `models`, an array of texts. */
void expectations_update(Expectations *expectations, Uplink *uplink, json_t *models, long patience_s);

bool expectations_retire(const Expectations *expectations, const DeviceInfo *device);

void expectations_free(Expectations *expectations);
#define auto_Expectations expectations_free
