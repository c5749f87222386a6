/* What the bandwidths of one buffer after another say about a device's memory. */
#pragma once

#include "common/base.h"

typedef enum {
    CHUNKS_STEADY,
    CHUNKS_COLD_START,    /* only the first launch is slow */
    CHUNKS_SLOWER_REGION, /* some chunks stay slow */
    CHUNKS_SPILL,         /* some stay so slow that they must lie across a bus */
} ChunkPattern;

typedef struct {
    ChunkPattern pattern;
    double fastest;
    /* Of the readings after the first. */
    double fastest_warm, slowest;
    size_t slow_count;
} ChunkVerdict;

/* `readings` has the very first launch, and then at least one more. */
ChunkVerdict chunk_pattern_of(const double *readings, size_t count);
