/* All that a benchmark needs. */
#pragma once

#include "agent/shared/benchmark.h"
#include "agent/worker/harness/experiment.h"
#include "agent/worker/harness/operation.h"
#include "agent/worker/harness/progress.h"

/* A result for each metric, which already describes it. One that is not wanted may be left unmeasured. */
struct Results {
    const Benchmark *benchmark;
    Result of[BENCHMARK_MOST_METRICS];
    bool wanted[BENCHMARK_MOST_METRICS];
};

/* Measures one result, if it is wanted, or gives it the error. True if it then has a value. */
bool results_measure(Results *results, size_t index, const Harness *harness, const Operation *operation);
