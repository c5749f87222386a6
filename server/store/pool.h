/* What a Store is made of: at most `size` connections, opened when needed and shared among threads. */
#pragma once

#include <libpq-fe.h>

#include "server/store/store.h"

Store *pool_create(const char *conninfo, size_t size);

/* Waits a bounded time for a free connection; then ERROR_UNAVAILABLE. */
PGconn *pool_take(Store *store, Error *error);

/* A broken connection is closed, and so are the idle ones: they led to the same server. */
void pool_give_back(Store *store, PGconn *connection, bool broken);

/* Around each statement, for store_set_patience. If it has failed for being cut off, the error then says so.
 */
void pool_begin_statement(Store *store, const PGconn *connection);
void pool_end_statement(Store *store, const PGconn *connection, bool has_failed, Error *error);
