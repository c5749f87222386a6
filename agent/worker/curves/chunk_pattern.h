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
    double fastest, slowest; /* the latter without the first launch */
    size_t slow_count;       /* of the readings after the first */
} ChunkVerdict;

/* `readings` has the very first launch, and then at least one more. */
ChunkVerdict chunk_pattern_of(const double *readings, size_t count);
