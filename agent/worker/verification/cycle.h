/* Random words that repeat. Whatever is computed word by word from them repeats too, so the host can work
 * out what gigabytes should hold, or add up to, from one period. The period is prime, so that a stride or a
 * block that is off shows, and far longer than the blocks that memory compresses. */
#pragma once

#include "agent/worker/opencl/launch.h"

#define CYCLE_WORDS 4093 /* as in kernels/prelude.cl */

typedef struct {
    uint32_t words[CYCLE_WORDS];
} Cycle;

/* What CYCLE_WORDS_AT() gives in a kernel for this seed. */
void cycle_from_seed(uint32_t seed, Cycle *cycle);

/* The sum of the first `words` words. */
uint32_t cycle_sum(const Cycle *cycle, uint64_t words);

/* Sizes are whole words. Filling on the device needs whole vectors of four. */
bool cycle_fill(Rig *rig, cl_mem buffer, size_t size_bytes, uint32_t seed, Error *error);
void cycle_fill_host(const Cycle *cycle, void *memory, size_t size_bytes);

/* Every word is compared. Across a link the device does that, and the host checks the first MiB too. */
bool cycle_check(Rig *rig, cl_mem buffer, size_t size_bytes, const Cycle *cycle, Error *error);
bool cycle_check_host(const Cycle *cycle, const void *memory, size_t size_bytes, Error *error);
