/* A user's benchmark: an INI file and the kernel source that it names. Loading calls no OpenCL.
 * docs/manifests.md has the format. */
#pragma once

#include "agent/shared/benchmark.h"
#include "agent/shared/manifest/parameter.h"
#include "common/text.h"

#define MANIFEST_MOST_ARGUMENTS 32

typedef enum {
    KEY_NAME,
    KEY_DESCRIPTION,
    KEY_SOURCE,
    KEY_KERNEL, /* this and the later ones decide what is measured */
    KEY_OPTIONS,
    KEY_GLOBAL,
    KEY_LOCAL,
    KEY_BYTES,
    KEY_OPERATIONS,
    KEY_REFERENCE, /* this and the later ones only check it */
    KEY_REFERENCE_GLOBAL,
    KEY_TOLERANCE,
    KEY_PAD, /* but for this one */
    KEYS,
} Key;

typedef struct {
    const char *name, *value; /* NULL if not given */
    int line;
} Entry;

typedef struct {
    const char *path;
    Entry settings[KEYS], arguments[MANIFEST_MOST_ARGUMENTS];
    size_t argument_count;
    Parameter parameters[MANIFEST_MOST_ARGUMENTS];
    uint64_t sizes_bytes[MANIFEST_MOST_ARGUMENTS];         /* of the buffers in global memory */
    uint64_t extents[MANIFEST_MOST_ARGUMENTS][DIMENSIONS]; /* of the images */
    json_t *sizes;                                         /* the named ones */
    bool is_padded, has_fixed_local;
    Space space;
    KernelSource source;
    double work;
    double tolerance;    /* NAN for the usual one of each type */
    Benchmark benchmark; /* its variant is this manifest; the worker supplies its `run` */
    Texts owned;
} Manifest;

/* NULL on a mistake, which the error places by file and line. */
Manifest *manifest_load(const char *path, Error *error);
void manifest_free(Manifest *manifest);

/* The size of a buffer or an image. `extents` gets the number of elements in each dimension. */
bool manifest_size_of(const Manifest *manifest, size_t argument, const Shape *shape, uint64_t *size_bytes,
                      uint64_t extents[DIMENSIONS], Error *error);

/* Puts the entry's place before the error, and returns false. */
bool manifest_blame(const Manifest *manifest, const Entry *entry, Error *error);
