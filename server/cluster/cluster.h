/* The private PostgreSQL cluster, under DATA_DIR/postgres. It listens only on a socket in that folder,
 * which its owner alone can enter. The first process to need it starts it, and the last one stops it.
 * Open and close it only while the process has one thread. */
#pragma once

#include "server/threads/periodic.h"

typedef struct Cluster Cluster;

/* Creates and starts it if need be. `chosen_bin` may be NULL. Removes every PG* variable from the
 * environment, because those would lead libpq and PostgreSQL's programs to someone else's cluster. */
Cluster *cluster_open(const char *data_folder, const char *chosen_bin, Error *error);

/* Valid in this process, until cluster_close. */
const char *cluster_conninfo(const Cluster *cluster);

/* The folder of its programs, and the descriptor that its connection string leads through. */
const char *cluster_bin(const Cluster *cluster);
int cluster_folder_fd(const Cluster *cluster);

/* A server's task to start it again after it has been killed. One that was stopped in order stays so. */
Task cluster_task(Cluster *cluster);

void cluster_close(Cluster *cluster);
