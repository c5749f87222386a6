/* At most `size` connections, opened when needed and shared among threads. */
#pragma once

#include <libpq-fe.h>

#include "common/error.h"
#include "server/threads/gate.h"

typedef struct Pool Pool;

Pool *pool_create(const char *conninfo, size_t size);

/* Every connection must have been given back. */
void pool_destroy(Pool *pool);

/* Waits a bounded time for a free connection; then ERROR_UNAVAILABLE. */
PGconn *pool_take(Pool *pool, Error *error);

/* A broken connection is closed, and so are the idle ones: they led to the same server. */
void pool_give_back(Pool *pool, PGconn *connection, bool broken);

/* Breaks the connections that are taken, and gives out no more. */
void pool_interrupt(Pool *pool);

GateCounts pool_count(Pool *pool);
