/* Where and when a tool's file was made, which such a file seldom says itself. */
#pragma once

#include "common/documents/signing.h"
#include "server/import/batch.h"

/* The device that holds the figures of a host as a whole. */
#define WHOLE_HOST "host"

typedef struct {
    const char *host;
    Moment time;
    bool is_host_given, is_time_given;
    const char *model, *device; /* NULL unless they are given */
} Origin;

/* A file's date changes when it is copied, and files may share one. So a run is known by its figures. */
Digest origin_identify(const Origin *origin, const char *figures);

/* The given model, else `named`, which may be NULL, else a stand-in and a warning. */
const char *origin_model(const Origin *origin, const char *named, Batch *batch);

/* Lower-case letters and digits, with one `joint` for whatever stands between them. */
void origin_append_slug(Buffer *slug, const char *text, char joint);
