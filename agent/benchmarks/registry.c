#include "agent/benchmarks/registry.h"

/* A row for each file. Its table ends with a NULL `run`. BUILD may need a worker of its own, so it is last.
 */
#define FILES(ROW)                                                                                           \
    ROW(MEMORY)                                                                                              \
    ROW(LOCAL_MEMORY)                                                                                        \
    ROW(IMAGE)                                                                                               \
    ROW(LATENCY)                                                                                             \
    ROW(CHUNKS)                                                                                              \
    ROW(COMPUTE)                                                                                             \
    ROW(TRANSFER)                                                                                            \
    ROW(MAPPING) ROW(LAUNCH) ROW(PIPELINE) ROW(OFFLOAD) ROW(WORKGROUP) ROW(SPLIT_JOB) ROW(REDUCTION)         \
        ROW(OCCUPANCY) ROW(ROOFLINE) ROW(BUILD)

#define DECLARE(name) extern const Benchmark name##_BENCHMARKS[];
#define LIST(name) name##_BENCHMARKS,

FILES(DECLARE)

const Benchmark *registry_get(size_t index) {
    static const Benchmark *const TABLES[] = {FILES(LIST)};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const Benchmark *benchmark = TABLES[i]; benchmark->run; benchmark++)
            if (index-- == 0)
                return benchmark;
    return NULL;
}
