#include "agent/worker/benchmarks/registry.h"

/* One table from each file, which ends with a NULL `run`. */
extern const Benchmark MEMORY_BENCHMARKS[], LOCAL_MEMORY_BENCHMARKS[], IMAGE_BENCHMARKS[],
    LATENCY_BENCHMARKS[], CHUNKS_BENCHMARKS[], COMPUTE_BENCHMARKS[], MATRIX_BENCHMARKS[],
    TRANSFER_BENCHMARKS[], MAPPING_BENCHMARKS[], LAUNCH_BENCHMARKS[], PIPELINE_BENCHMARKS[],
    OFFLOAD_BENCHMARKS[], WORKGROUP_BENCHMARKS[], SPLIT_JOB_BENCHMARKS[], REDUCTION_BENCHMARKS[],
    OCCUPANCY_BENCHMARKS[], ROOFLINE_BENCHMARKS[], BUILD_BENCHMARKS[], TOGETHER_BENCHMARKS[];

/* Building may need a worker of its own, so it is the last that a device does alone. */
static const Benchmark *const TABLES[] = {
    MEMORY_BENCHMARKS,    LOCAL_MEMORY_BENCHMARKS, IMAGE_BENCHMARKS,     LATENCY_BENCHMARKS,
    CHUNKS_BENCHMARKS,    COMPUTE_BENCHMARKS,      MATRIX_BENCHMARKS,    TRANSFER_BENCHMARKS,
    MAPPING_BENCHMARKS,   LAUNCH_BENCHMARKS,       PIPELINE_BENCHMARKS,  OFFLOAD_BENCHMARKS,
    WORKGROUP_BENCHMARKS, SPLIT_JOB_BENCHMARKS,    REDUCTION_BENCHMARKS, OCCUPANCY_BENCHMARKS,
    ROOFLINE_BENCHMARKS,  BUILD_BENCHMARKS,        TOGETHER_BENCHMARKS,
};

const Benchmark *registry_get(size_t index) {
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const Benchmark *benchmark = TABLES[i]; benchmark->run; benchmark++)
            if (index-- == 0)
                return benchmark;
    return NULL;
}
