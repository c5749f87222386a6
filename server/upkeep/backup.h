/* The whole database in one file, through pg_dump and pg_restore. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *conninfo;
    const char *bin; /* the folder of PostgreSQL's programs; NULL to search */
    int folder_fd;   /* that `conninfo` reaches its socket through, or -1 */
} BackupSource;

/* The file appears only once it is whole, and only its owner may read it. An existing one is not replaced. */
bool backup_write(const BackupSource *source, const char *path, Error *error);

/* All or nothing, and only into a database that clfleet has never used. */
bool backup_restore(const BackupSource *target, const char *path, Error *error);
