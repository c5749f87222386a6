/* Incompressible data that can be computed anywhere from its position, so that gigabytes are made and
 * checked on the device, and the host can still check the checker. Sizes are powers of two, from 64 KiB. */
#pragma once

#include "agent/worker/opencl/launch.h"

/* The stream `seed`, turned round the buffer by `shift` words, times `factor`. */
typedef struct {
    uint32_t seed, shift, factor;
} Term;

/* What a buffer should hold: the sum of two terms. A factor of 0 leaves one out. */
typedef struct {
    Term terms[2];
    uint32_t flip; /* these bits are then inverted */
} Expected;

uint32_t random_word(uint32_t index, uint32_t seed);

bool random_data_fill(Rig *rig, cl_mem buffer, size_t size_bytes, uint32_t seed, Error *error);

/* Compares every word on the device, and some stretches on the host. `sum` gets the words' sum. */
bool random_data_check(Rig *rig, cl_mem buffer, size_t size_bytes, const Expected *expected, uint32_t *sum,
                       Error *error);
