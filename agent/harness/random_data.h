/* Incompressible data that can be computed anywhere from its position, so that gigabytes are made and
 * checked on the device, and the host can still check the checker. Sizes are whole MiB. */
#pragma once

#include "agent/opencl/rig.h"

/* Word i is word i of the stream `seed`, plus `factor` times word i of the stream `other_seed`. */
typedef struct {
    uint32_t seed, other_seed, factor;
} RandomData;

/* One stream, with a fresh seed. */
RandomData random_data_new(void);
uint32_t random_data_word(RandomData data, uint32_t index);

bool random_data_fill(Rig *rig, cl_mem buffer, size_t size_bytes, RandomData data, Error *error);

/* Compares every word on the device, and some stretches on the host. `sum` gets the words' sum. */
bool random_data_check(Rig *rig, cl_mem buffer, size_t size_bytes, RandomData data, uint32_t *sum,
                       Error *error);
