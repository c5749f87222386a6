#include "agent/worker/curves/chunk_pattern.h"

#include <math.h>

/* Shares of the fastest reading. Healthy chunks differ by up to a fifth. Even the narrow part of a card with
 * uneven memory keeps a seventh of the speed, while a PCIe link has under a tenth. */
#define SLOW_SHARE 0.6
#define SPILL_SHARE 0.1

ChunkVerdict chunk_pattern_of(const double *readings, size_t count) {
    ChunkVerdict verdict = {.fastest = readings[0], .slowest = INFINITY};
    for (size_t i = 1; i < count; i++) {
        verdict.fastest = fmax(verdict.fastest, readings[i]);
        verdict.fastest_warm = fmax(verdict.fastest_warm, readings[i]);
        verdict.slowest = fmin(verdict.slowest, readings[i]);
    }
    for (size_t i = 1; i < count; i++)
        verdict.slow_count += readings[i] < SLOW_SHARE * verdict.fastest;
    if (verdict.slow_count > 0)
        verdict.pattern =
            verdict.slowest < SPILL_SHARE * verdict.fastest ? CHUNKS_SPILL : CHUNKS_SLOWER_REGION;
    else
        verdict.pattern = readings[0] < SLOW_SHARE * verdict.fastest ? CHUNKS_COLD_START : CHUNKS_STEADY;
    return verdict;
}
