/* Remembers the tuner's choices, one small file each. Losing a file costs only the time to tune again. */
#pragma once

#include "agent/shared/device_info.h"
#include "agent/shared/space.h"

/* The file for this kernel on this device under this driver. A change to any of them, to the kernel's
 * source or to the problem's size gives another file. The caller frees the path. */
char *tuning_cache_path(const char *folder, const DeviceInfo *device, const char *source, const char *kernel,
                        uint64_t size);

typedef struct {
    Shape shape;
    bool is_cut_short; /* such a search is kept too, or a slow device would tune in every run */
    double rate;       /* work a second; 0 where it is not kept */
} Winner;

/* False if the file is missing or holds no shape of this space. */
bool tuning_cache_load(const char *path, const Space *space, Winner *winner);

/* A failure is logged as a warning. */
bool tuning_cache_save(const char *folder, const char *path, const Space *space, const Winner *winner);
