#include "server/store/migrate.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/embedded.h"
#include "common/os/log.h"
#include "server/store/connection.h"
#include "server/store/queries.h"

extern const Embedded EMBEDDED_MIGRATIONS[];

static bool run_script(PGconn *connection, const char *name, Error *error) {
    const char *sql = queries_find(name, error);
    return sql && connection_script(connection, sql, error);
}

static bool read_version(PGconn *connection, long *version, Error *error) {
    Rows *rows = connection_query(connection, "schema_version", (Parameters){0}, error);
    if (!rows)
        return false;
    *version = strtol(rows_text(rows, 0, 0), NULL, 10);
    rows_free(rows);
    return true;
}

static bool apply(PGconn *connection, long version, Error *error) {
    const Embedded *file = &EMBEDDED_MIGRATIONS[version - 1];
    char number[24];
    snprintf(number, sizeof number, "%ld", version);
    if (strtol(file->name, NULL, 10) != version)
        return fail(error, "migration %s is out of sequence: %ld was expected", file->name, version);
    log_debug("applying migration %s", file->name);
    Rows *rows = connection_script(connection, file->data, error)
                     ? connection_query(connection, "record_migration", PARAMETERS(number, file->name), error)
                     : NULL;
    bool ok = rows;
    rows_free(rows);
    return ok || fail_within(error, "migration %s", file->name);
}

bool migrate(PGconn *connection, Error *error) {
    long version = 0, newest = 0;
    while (EMBEDDED_MIGRATIONS[newest].name)
        newest++;
    if (!run_script(connection, "begin_migrations", error) || !read_version(connection, &version, error))
        return fail_within(error, "cannot prepare the database");
    if (version > newest)
        return fail(
            error,
            "the database has schema %ld, from a newer release; this one knows %ld. Upgrade clfleet-server",
            version, newest);
    while (version < newest)
        if (!apply(connection, ++version, error))
            return false;
    return run_script(connection, "commit", error);
}
