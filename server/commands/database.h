/* The database that the settings name: someone else's, or the private cluster. */
#pragma once

#include <signal.h>

#include "common/cli/settings.h"
#include "server/cluster/cluster.h"
#include "server/store/store.h"

typedef struct {
    Cluster *cluster; /* NULL with --database */
    const char *conninfo;
    Store *store;
} Database;

/* The caller closes it either way. */
bool database_open(const Settings *settings, size_t pool_size, Database *database, Error *error);

/* The same without the store, and so without touching the schema. */
bool database_reach(const Settings *settings, Database *database, Error *error);

void database_close(Database *database);

/* Runs `work` on it, and closes it. */
bool database_use(const Settings *settings,
                  bool (*work)(Store *store, const Settings *settings, Error *error), Error *error);

/* Whether one of the signals below has come while it was held. */
bool database_is_interrupted(void);

/* Blocks the signals that ask a process to end, and gives their set. Opening the private cluster does
 * this too, so that no Ctrl-C leaves it running. */
sigset_t database_hold_signals(void);
