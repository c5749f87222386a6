/* Writes patterns to a device's memory, and checks every word of them there. */
#pragma once

#include "agent/worker/harness/harness.h"

/* As in kernels/burn_memory.cl. */
typedef struct {
    enum {
        PATTERN_NONE,
        PATTERN_ADDRESS, /* each vector holds its own number, which shows a fault of the address lines */
        PATTERN_MOVING,  /* one bit is set, a place further in each word */
        PATTERN_RANDOM,
    } kind;
    uint32_t seed, flip; /* those bits are inverted */
} Pattern;

typedef struct {
    cl_mem buffer;
    size_t size_bytes;    /* a power of two, from 64 KiB */
    uint64_t start_bytes; /* its address, among all that is tested */
    Pattern holds;
} Region;

/* Checks what the region holds, reports what is wrong, and writes `next`. With PATTERN_NONE it keeps what it
 * holds. */
bool patterns_sweep(const Harness *harness, Region *region, Pattern next, double *seconds, Error *error);

/* Spoils a word of the region, and fails unless the check finds just that. */
bool patterns_prove_check(const Harness *harness, Region *region, Error *error);
