#include "server/store/store.h"

#include <stdlib.h>

#include "server/store/connection.h"
#include "server/store/migrate.h"
#include "server/store/pool.h"

struct Store {
    Pool *pool;
};

Store *store_open(const char *conninfo, size_t pool_size, Error *error) {
    PGconn *connection = connection_open(conninfo, error);
    bool ready = connection && migrate(connection, error);
    PQfinish(connection);
    if (!ready)
        return NULL;
    Store *store = allocated(malloc(sizeof *store));
    store->pool = pool_create(conninfo, pool_size);
    return store;
}

void store_close(Store *store) {
    if (store)
        pool_destroy(store->pool);
    free(store);
}

Rows *store_query(Store *store, const char *name, Parameters parameters, Error *error) {
    Rows *rows = NULL;
    /* An idle connection may have died with a restart of the database. That is worth one more try. */
    for (int tries = 0; tries < 2; tries++) {
        PGconn *connection = pool_take(store->pool, error);
        if (!connection)
            return NULL;
        rows = connection_query(connection, name, parameters, error);
        bool broken = !rows && error->kind == ERROR_UNAVAILABLE;
        pool_give_back(store->pool, connection, broken);
        if (!broken)
            break;
    }
    return rows;
}

bool store_execute(Store *store, const char *name, Parameters parameters, Error *error) {
    Rows *rows = store_query(store, name, parameters, error);
    bool ok = rows;
    rows_free(rows);
    return ok;
}

size_t rows_count(const Rows *rows) {
    return (size_t)PQntuples(rows);
}

const char *rows_text(const Rows *rows, size_t row, size_t column) {
    return PQgetvalue(rows, (int)row, (int)column);
}

bool rows_true(const Rows *rows, size_t row, size_t column) {
    return rows_text(rows, row, column)[0] == 't';
}

void rows_free(Rows *rows) {
    PQclear(rows);
}

Presence store_ping(const char *conninfo) {
    PGPing answer = PQping(conninfo);
    if (answer == PQPING_OK)
        return PRESENCE_READY;
    return answer == PQPING_REJECT ? PRESENCE_CHANGING : PRESENCE_ABSENT;
}
