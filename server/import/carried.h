/* A file from an agent's spool, carried here by hand: a run, or the enrolment of a host with no way to the
 * server. */
#pragma once

#include "server/store/store.h"

/* Checks its signature and stores it as if it had been posted. Gives a line that says what it was, which the
 * caller frees, or NULL. */
char *carried_import(Store *store, const char *path, Error *error);
