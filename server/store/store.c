#include "server/store/store.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/log.h"
#include "server/store/connection.h"
#include "server/store/migrate.h"
#include "server/store/pool.h"

#define NOTABLE_S 0.1

/* An upgrade locks whole tables, so it can lose a deadlock against a server that is running. */
#define UPGRADE_TRIES 5

Store *store_open(const char *conninfo, size_t pool_size, Error *error) {
    bool is_ready = false, may_retry = true;
    for (int tries = 0; !is_ready && may_retry && tries < UPGRADE_TRIES; tries++) {
        PGconn *connection = connection_open(conninfo, error);
        is_ready = connection && migrate(connection, error);
        may_retry = connection && !is_ready && error->kind == ERROR_UNAVAILABLE;
        PQfinish(connection);
    }
    return is_ready ? pool_create(conninfo, pool_size) : NULL;
}

struct Transaction {
    Store *store;
    PGconn *connection;
};

Rows *store_query(Store *store, const char *name, Parameters parameters, Error *error) {
    Rows *rows = NULL;
    /* It may have lost a deadlock, come just before a new partition, or reached a primary that has become a
     * standby. */
    for (int tries = 0; tries < 2; tries++) {
        Transaction alone = {store, pool_take(store, error)};
        if (!alone.connection)
            return NULL;
        rows = transaction_query(&alone, name, parameters, error);
        bool broken = !rows && error->kind == ERROR_UNAVAILABLE;
        pool_give_back(store, alone.connection, broken);
        if (!broken || !connection_may_repeat())
            break;
    }
    return rows;
}

bool store_execute(Store *store, const char *name, Parameters parameters, Error *error) {
    return rows_discard(store_query(store, name, parameters, error));
}

bool store_transact(Store *store, bool (*work)(Transaction *transaction, void *context, Error *error),
                    void *context, Error *error) {
    Transaction transaction = {store, pool_take(store, error)};
    if (!transaction.connection)
        return false;
    Error ignored;
    bool ok = transaction_execute(&transaction, "begin", NO_PARAMETERS, error) &&
              work(&transaction, context, error) &&
              transaction_execute(&transaction, "commit", NO_PARAMETERS, error);
    bool is_usable = ok || (error->kind != ERROR_UNAVAILABLE &&
                            transaction_execute(&transaction, "rollback", NO_PARAMETERS, &ignored));
    pool_give_back(store, transaction.connection, !is_usable);
    return ok;
}

Rows *transaction_query(Transaction *transaction, const char *name, Parameters parameters, Error *error) {
    double start_s = clock_seconds();
    pool_begin_statement(transaction->store, transaction->connection);
    Rows *rows = connection_query(transaction->connection, name, parameters, error);
    pool_end_statement(transaction->store, transaction->connection, !rows, error);
    if (clock_seconds() - start_s > NOTABLE_S)
        log_debug("query %s took %.2f s", name, clock_seconds() - start_s);
    return rows;
}

Rows *transaction_query_binary(Transaction *transaction, const char *name, Parameters parameters,
                               Error *error) {
    parameters.wants_binary = true;
    return transaction_query(transaction, name, parameters, error);
}

bool transaction_execute(Transaction *transaction, const char *name, Parameters parameters, Error *error) {
    return rows_discard(transaction_query(transaction, name, parameters, error));
}

bool transaction_copy(Transaction *transaction, const char *name, Buffer *rows, Error *error) {
    AUTO(Buffer) sent = *rows;
    *rows = (Buffer){0};
    pool_begin_statement(transaction->store, transaction->connection);
    bool ok = sent.size == 0 || connection_copy(transaction->connection, name, sent.data, sent.size, error);
    pool_end_statement(transaction->store, transaction->connection, !ok, error);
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

int64_t rows_integer(const Rows *rows, size_t row, size_t column) {
    return strtoll(rows_text(rows, row, column), NULL, 10);
}

int64_t rows_binary_integer(const Rows *rows, size_t row, size_t column) {
    uint64_t word = 0;
    memcpy(&word, rows_text(rows, row, column), min_u64(sizeof word, rows_size(rows, row, column)));
    return (int64_t)be64toh(word);
}

double rows_number(const Rows *rows, size_t row, size_t column) {
    return rows_size(rows, row, column) ? strtod(rows_text(rows, row, column), NULL) : NAN;
}

size_t rows_size(const Rows *rows, size_t row, size_t column) {
    return (size_t)PQgetlength(rows, (int)row, (int)column);
}

void rows_free(Rows *rows) {
    PQclear(rows);
}

bool rows_discard(Rows *rows) {
    bool has_succeeded = rows;
    PQclear(rows);
    return has_succeeded;
}

Presence store_ping(const char *conninfo) {
    PGPing answer = PQping(conninfo);
    if (answer == PQPING_OK)
        return PRESENCE_READY;
    return answer == PQPING_REJECT ? PRESENCE_CHANGING : PRESENCE_ABSENT;
}

static bool ask(PGconn *connection, const char *name, bool *answer, Error *error) {
    AUTO(Rows) *rows = connection ? connection_query(connection, name, NO_PARAMETERS, error) : NULL;
    *answer = rows && rows_true(rows, 0, 0);
    return rows;
}

bool store_has_schema(const char *conninfo, bool *has_schema, Error *error) {
    PGconn *connection = connection_open(conninfo, error);
    bool ok = ask(connection, "has_schema", has_schema, error);
    PQfinish(connection);
    return ok;
}

bool store_for_dump(const char *conninfo, bool (*dump)(bool has_citus, void *context, Error *error),
                    void *context, Error *error) {
    PGconn *connection = connection_open(conninfo, error);
    bool has_citus = false;
    bool ok = ask(connection, "has_citus", &has_citus, error) &&
              (!has_citus || connection_run_script(connection, "hold_runs", error)) &&
              dump(has_citus, context, error);
    PQfinish(connection);
    return ok;
}

bool store_distribute(Store *store, Error *error) {
    bool ok = false, may_retry = true;
    for (int tries = 0; !ok && may_retry && tries < UPGRADE_TRIES; tries++) {
        PGconn *connection = pool_take(store, error);
        if (!connection)
            return false;
        ok = migrate_to_citus(connection, error);
        may_retry = connection_may_repeat();
        pool_give_back(store, connection, !ok);
    }
    return ok;
}
