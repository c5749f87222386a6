#include "server/commands/database.h"

#include "common/os/files.h"
#include "server/store/conninfo.h"

static Database database;
static Store *store;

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
    AUTO_FREE char *folder = chosen ? text_copy(chosen) : folder_default_state("server", error);
    database_hold_signals();
    if (!folder)
        error_add_context(error, "give --data-dir or --database");
    return folder ? cluster_open(folder, settings_get(settings, "postgres-bin"), error) : NULL;
}

const Database *database_reach(const Settings *settings, Error *error) {
    /* The two options exclude each other, so the one from the stronger source stands. */
    Source external = settings_source(settings, "database"), private = settings_source(settings, "data-dir");
    if (external == private && external != SOURCE_NONE)
        return fail_null(error, ERROR_INVALID, "give either 'database' or 'data-dir', not both");
    if (external <= private && !database.cluster && !(database.cluster = open_cluster(settings, error)))
        return NULL;
    database.conninfo =
        database.cluster ? cluster_conninfo(database.cluster) : settings_get(settings, "database");
    return conninfo_check(database.conninfo, error) ? &database : NULL;
}

Store *database_open_pool(const Settings *settings, size_t pool_size, Error *error) {
    if (store || !database_reach(settings, error))
        return store;
    store = store_open(database.conninfo, pool_size, error);
    if (!store && !database.cluster && error->kind == ERROR_UNAVAILABLE)
        error_add_context(error, "check 'database', and that PostgreSQL runs");
    return store;
}

Store *database_open(const Settings *settings, Error *error) {
    return database_open_pool(settings, 1, error);
}

void database_close(void) {
    store_close(store);
    cluster_close(database.cluster);
}

bool database_is_interrupted(void) {
    sigset_t pending;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}
