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
} Capacity;

typedef struct {
    uint64_t buffer_bytes; /* a power of two, from 1 MiB */
    const char *caveat;    /* static text for the result's notes, or NULL */
} Sizing;

/* ERROR_UNAVAILABLE when what fits would measure the caches, not the memory. */
bool sizing_choose(const Capacity *capacity, unsigned buffer_count, Sizing *sizing, Error *error);
