/* Signed runs waiting for upload, a file each: the two signature headers, an empty line, the body. */
#pragma once

#include "common/signing.h"
#include "common/text.h"

typedef struct {
    Seal seal;
    Buffer body; /* the caller frees it */
} SpooledRun;

/* Signs `body`, the serialised `run`. On success the run is on disk. */
bool spool_add(const char *state_folder, const KeyPair *keys, const json_t *run, const char *body,
               Error *error);

/* The paths of the waiting runs, oldest first. */
bool spool_list(const char *state_folder, Texts *paths, Error *error);

/* ERROR_INVALID if the file is damaged: its signature is checked. */
bool spool_read(const char *path, SpooledRun *run, Error *error);

bool spool_remove(const char *path, Error *error);

/* Keeps the run, but out of the queue's way, and says so with `reason`. */
bool spool_set_aside(const char *path, const char *reason, Error *error);
