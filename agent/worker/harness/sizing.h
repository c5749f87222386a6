/* How large a bandwidth benchmark's buffers are. The size follows from the hardware alone wherever it can,
 * so that siblings, and one device over time, are measured alike. */
#pragma once

#include "common/error.h"

typedef struct {
    bool is_cpu, shares_host_memory;
    uint64_t memory_bytes, max_allocation_bytes; /* 0 when unknown */
    uint64_t host_cache_bytes;                   /* 0 when unknown */
    uint64_t host_available_bytes;
    uint64_t chosen_bytes; /* the user's choice, or 0 */
    uint64_t launch_bytes; /* the most that one launch may move, or 0 for no limit */
} Capacity;

typedef struct {
    uint64_t buffer_bytes; /* a power of two, from 1 MiB */
    const char *caveat;    /* static text for the result's notes, or NULL */
} Sizing;

/* ERROR_UNAVAILABLE when what fits would measure the caches, not the memory. */
bool sizing_choose(const Capacity *capacity, unsigned buffer_count, Sizing *sizing, Error *error);

/* For buffers that need not outgrow the caches: `size_bytes` is halved until so many fit on the device and
 * on the host. ERROR_UNAVAILABLE when host memory is short, which would change the reading only today. */
bool sizing_fit(const Capacity *capacity, unsigned device_count, unsigned host_count, uint64_t *size_bytes,
                Error *error);
