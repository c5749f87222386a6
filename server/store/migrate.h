/* Brings the schema up to date, in one transaction: first the files of sql/migrations that the database
 * lacks, where file N is version N, and then all of sql/functions and sql/views. */
#pragma once

#include <libpq-fe.h>

#include "common/error.h"

/* After a failure the caller closes the connection, which undoes everything. */
bool migrate(PGconn *connection, Error *error);

/* Likewise, for a database that is up to date: see sql/queries/citus.sql. It may be repeated. */
bool migrate_to_citus(PGconn *connection, Error *error);
