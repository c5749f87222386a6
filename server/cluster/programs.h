/* Runs PostgreSQL's own programs for the private cluster, as the user who owns its folder. */
#pragma once

#include "common/error.h"

/* How the programs see the cluster's folder. Through a descriptor it can be reached where its path cannot:
 * under /root by an unprivileged user, or beyond the 107 bytes that a socket's path may have. */
#define CLUSTER_FD 3
#define CLUSTER_FOLDER "/proc/self/fd/3"
#define CLUSTER_LOG "postgres.log"

typedef struct {
    const char *folder; /* of the cluster */
    const char *bin;    /* of the programs */
} Programs;

/* The folder with initdb: `chosen` if given, else that of `major`, or the newest if `major` is 0.
 * The caller frees it. */
char *programs_find(const char *chosen, long major, Error *error);

/* `arguments` starts with the program's name and ends with NULL. Output goes to the cluster's log, and the
 * end of it into the error. */
bool programs_run(const Programs *programs, const char *const *arguments, Error *error);
