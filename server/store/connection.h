/* One connection, and the one place where statements run and their failures become Errors.
 * Nothing is kept on a connection between statements, so a pooler may stand in between. */
#pragma once

#include <libpq-fe.h>

#include "server/store/store.h"

PGconn *connection_open(const char *conninfo, Error *error);

Rows *connection_query(PGconn *connection, const char *name, Parameters parameters, Error *error);

/* Whether this thread's last statement has certainly had no effect, and may succeed on a new connection. */
bool connection_may_repeat(void);

/* Feeds a COPY ... FROM STDIN. */
bool connection_copy(PGconn *connection, const char *name, const char *data, size_t size, Error *error);

/* Several statements, with no parameters. */
bool connection_script(PGconn *connection, const char *sql, Error *error);

/* The same for a named query. */
bool connection_run_script(PGconn *connection, const char *name, Error *error);
