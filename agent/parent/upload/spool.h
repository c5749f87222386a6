/* Signed runs waiting for upload, a sealed file each. */
#pragma once

#include "common/documents/sealed.h"

/* Signs `body`, a run document. On success the run is on disk. To stay within `limit_bytes` it drops
 * what was set aside and then the oldest runs, and says so. */
bool spool_add(const char *state_folder, uint64_t limit_bytes, const KeyPair *keys, const char *body,
               Error *error);

/* For a machine with no way to the server: its enrolment travels with its runs, and sorts before them. */
bool spool_add_enrolment(const char *state_folder, const KeyPair *keys, const char *body, Error *error);

/* The paths of the waiting runs, oldest first. */
bool spool_list(const char *state_folder, Texts *paths, Error *error);

typedef struct {
    size_t waiting, set_aside;
    uint64_t bytes;
} SpoolCount;

SpoolCount spool_count(const char *state_folder);

bool spool_remove(const char *path, Error *error);

/* Keeps the run, but out of the queue's way, and says so with `reason`. */
bool spool_set_aside(const char *state_folder, const char *path, const char *reason, Error *error);
