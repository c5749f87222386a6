/* Other benchmarks' metrics once more, flat out and while all of the host's devices do the same. */
#include <string.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/registry.h"
#include "common/text.h"

static bool measure_as(const Harness *harness, const Benchmark *alone, size_t index, Result *result,
                       Error *error) {
    Harness shared = *harness;
    Results results = {.benchmark = alone};
    shared.has_company = true;
    for (size_t i = 0; alone->metrics[i].name; i++)
        results.of[i].metric = &alone->metrics[i];
    results.wanted[index] = true;
    bool ok = alone->run(&shared, &results, error);
    results.of[index].metric = result->metric;
    *result = results.of[index];
    for (size_t i = 0; alone->metrics[i].name; i++)
        if (i != index)
            result_free(&results.of[i]);
    if (!ok && !result->reason)
        result_fail(result, error);
    return true;
}

static bool run(const Harness *harness, Results *results, Error *error) {
    const char *name = results->of[0].metric->name + strlen(TOGETHER_PREFIX);
    const Benchmark *alone = NULL;
    for (size_t i = 0; (alone = registry_get(i)); i++)
        for (size_t index = 0; alone->metrics[index].name; index++)
            if (text_equal(alone->metrics[index].name, name))
                return measure_as(harness, alone, index, &results->of[0], error);
    return fail(error, "there is no metric %s", name);
}

#define TOGETHER(name, area, unit, what)                                                                     \
    {                                                                                                        \
        run, .effort = EFFORT_BRIEF, .needs_company = true, .metrics = {                                     \
            {TOGETHER_PREFIX name, 1, area, unit, HIGHER_IS_BETTER,                                          \
             what ", without a pause, while the host's other devices do the same."}                          \
        }                                                                                                    \
    }

const Benchmark TOGETHER_BENCHMARKS[] = {
    TOGETHER("memory.read", AREA_MEMORY, "GB/s", "Reading device memory"),
    TOGETHER("transfer.to_device", AREA_LINK, "GB/s", "Copying pinned host memory to the device"),
    TOGETHER("transfer.to_host", AREA_LINK, "GB/s", "Copying from the device to pinned host memory"),
    TOGETHER("compute.fp32", AREA_COMPUTE, "GFLOP/s", "Multiply-adds on 32-bit floats"),
    TOGETHER("matrix.fp16", AREA_MATRIX, "GFLOP/s", "Products of 16-bit floats on the matrix units"),
    {0},
};
