/* Every benchmark, in the order in which they run. */
#pragma once

#include "agent/harness/harness.h"
#include "agent/result.h"

/* Fills `result`, which already describes the metric. On failure the result is thrown away. */
typedef bool BenchmarkFunction(const Harness *harness, json_t *result, Error *error);

typedef struct {
    Metric metric; /* a NULL name ends the table */
    BenchmarkFunction *run;
} Benchmark;

extern const Benchmark BENCHMARKS[];

/* NULL if no benchmark has that metric. */
const Benchmark *benchmark_find(const char *metric);

BenchmarkFunction memory_read, memory_write, memory_copy, memory_triad;
