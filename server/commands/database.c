#include "server/commands/database.h"

#include <stdlib.h>

#include "common/os/files.h"
#include "server/store/conninfo.h"

sigset_t database_hold_signals(void) {
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) {
        struct sigaction action;
        /* Under nohup a hang-up must stay ignored, and a blocked signal is never ignored. */
        if (ENDING[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) != 0 || action.sa_handler != SIG_IGN)
            sigaddset(&signals, ENDING[i]);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static Cluster *open_cluster(const Settings *settings, Error *error) {
    const char *chosen = settings_get(settings, "data-dir");
    char *folder = chosen ? text_copy(chosen) : folder_default_state("server", error);
    if (!folder) {
        error_add_context(error, "give --data-dir or --database");
        return NULL;
    }
    database_hold_signals();
    Cluster *cluster = cluster_open(folder, settings_get(settings, "postgres-bin"), error);
    free(folder);
    return cluster;
}

bool database_reach(const Settings *settings, Database *database, Error *error) {
    /* The two options exclude each other, so the one from the stronger source stands. */
    Source external = settings_source(settings, "database"), private = settings_source(settings, "data-dir");
    *database = (Database){0};
    if (external == private && external != SOURCE_NONE)
        return fail_invalid(error, "give either 'database' or 'data-dir', not both");
    if (external <= private && !(database->cluster = open_cluster(settings, error)))
        return false;
    database->conninfo =
        database->cluster ? cluster_conninfo(database->cluster) : settings_get(settings, "database");
    return conninfo_check(database->conninfo, error);
}

bool database_open(const Settings *settings, size_t pool_size, Database *database, Error *error) {
    if (!database_reach(settings, database, error))
        return false;
    database->store = store_open(database->conninfo, pool_size, error);
    if (!database->store && !database->cluster && error->kind == ERROR_UNAVAILABLE)
        error_add_context(error, "check 'database', and that PostgreSQL runs");
    return database->store;
}

void database_close(Database *database) {
    store_close(database->store);
    cluster_close(database->cluster);
    *database = (Database){0};
}

bool database_use(const Settings *settings,
                  bool (*work)(Store *store, const Settings *settings, Error *error), Error *error) {
    Database database;
    bool ok = database_open(settings, 1, &database, error) && work(database.store, settings, error);
    database_close(&database);
    return ok;
}

bool database_is_interrupted(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}
