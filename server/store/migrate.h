/* Applies the files of sql/migrations that the database lacks, in one transaction. File N is version N. */
#pragma once

#include <libpq-fe.h>

#include "common/error.h"

/* After a failure the caller closes the connection, which undoes everything. */
bool migrate(PGconn *connection, Error *error);
