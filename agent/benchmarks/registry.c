#include "agent/benchmarks/registry.h"

#include "common/text.h"

const Benchmark BENCHMARKS[] = {
    {{"memory.read", 1, "GB/s", "higher", "Reading one buffer of device memory."}, memory_read},
    {{"memory.write", 1, "GB/s", "higher", "Writing one buffer of device memory."}, memory_write},
    {{"memory.copy", 1, "GB/s", "higher", "Copying one buffer to another; bytes read plus bytes written."},
     memory_copy},
    {{"memory.triad", 1, "GB/s", "higher",
      "a = b + s × c over three buffers; bytes read plus bytes written."},
     memory_triad},
    {{0}, NULL},
};

const Benchmark *benchmark_find(const char *metric) {
    for (const Benchmark *benchmark = BENCHMARKS; benchmark->metric.name; benchmark++)
        if (text_equal(benchmark->metric.name, metric))
            return benchmark;
    return NULL;
}
