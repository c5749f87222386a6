/* The database that the settings name: someone else's, or the private cluster. A process has one, which is
 * opened when its command first needs it, and closed by main. */
#pragma once

#include <signal.h>

#include "common/cli/settings.h"
#include "server/cluster/cluster.h"
#include "server/store/store.h"

typedef struct {
    Cluster *cluster; /* NULL with --database */
    const char *conninfo;
} Database;

/* Finds it, or starts it, without touching the schema. NULL on failure. */
const Database *database_reach(const Settings *settings, Error *error);

/* Connects too, and brings the schema up to date. NULL on failure. A command needs one connection. */
Store *database_open(const Settings *settings, Error *error);
Store *database_open_pool(const Settings *settings, size_t pool_size, Error *error);

void database_close(void);

/* Whether one of the signals below has come while it was held. */
bool database_is_interrupted(void);

/* Blocks the signals that ask a process to end, and gives their set. Opening the private cluster does
 * this too, so that no Ctrl-C leaves it running. */
sigset_t database_hold_signals(void);
