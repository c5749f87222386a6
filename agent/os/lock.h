/* Locks between agents. Each ends with its process. */
#pragma once

#include "common/error.h"

#define LOCK_NONE (-1)

/* One measurement at a time on a machine, whoever starts it and whatever its state folder. `path` is NULL for
 * the usual file. It waits for up to `patience_s`, and then fails with ERROR_UNAVAILABLE. */
bool lock_machine(const char *path, double patience_s, int *lock, Error *error);

/* For a short change to a file in the folder. It goes on without the lock after a second, since a holder that
 * has been suspended must not hang the agent. LOCK_NONE if there is no such folder. */
int lock_folder(const char *folder);

void lock_release(int *lock);

/* At most one daemon for a state folder. It is never released. */
bool lock_for_daemon(const char *folder, Error *error);

/* The process id of its holder; 0 if there is none, and -1 if it runs in another namespace. */
long lock_find_daemon(const char *folder);
