/* Drops old data, if the settings ask for it. */
#pragma once

#include "common/cli/settings.h"
#include "server/admin/actor.h"
#include "server/store/store.h"
#include "server/threads/periodic.h"

typedef struct {
    Store *store;
    double results_s, samples_s; /* how long to keep them; 0 for ever */
    double due_at_s;
    bool has_failed;
} Retention;

typedef struct {
    size_t months, originals;
} Dropped;

/* Leaves `store` to the caller. */
bool retention_read(Retention *retention, const Settings *settings, Error *error);

/* What has been dropped stays so after a failure. */
bool retention_apply(const Retention *retention, const Actor *actor, Dropped *dropped, Error *error);

/* Applies it soon after the start, and then every few hours. It also sweeps the outbox. */
Task retention_task(Retention *retention);
