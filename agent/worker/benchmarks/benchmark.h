/* What a benchmark is, and all that one needs. */
#pragma once

#include "agent/shared/curve.h"
#include "agent/worker/harness/experiment.h"
#include "agent/worker/harness/operation.h"
#include "agent/shared/label.h"
#include "agent/shared/result.h"

#define BENCHMARK_MOST_METRICS 8

/* Shares of the profile's times. The bandwidths get all, since fleets are judged by tenths of a percent
 * there. Studies get least: what the host's clock times is too noisy to gain from many samples. */
#define EFFORT_FULL 1.0
#define EFFORT_PEAK 0.25
#define EFFORT_BRIEF 0.06

typedef struct Benchmark Benchmark;

/* A result for each metric, which already describes it. One that is not wanted may be left unmeasured. */
typedef struct {
    const Benchmark *benchmark;
    json_t *of[BENCHMARK_MOST_METRICS];
    bool wanted[BENCHMARK_MOST_METRICS];
} Results;

/* One set-up and the metrics that share it. A crash or a timeout costs all of them. */
struct Benchmark {
    /* On failure, the results that have no value yet get the error. */
    bool (*run)(const Harness *harness, Results *results, Error *error);
    const void *variant; /* for a `run` that serves several benchmarks */
    double effort;
    size_t quick_metrics;                       /* so many of the first are in the quick profile */
    bool fills_driver_cache;                    /* with kernels that are never built again */
    Metric metrics[BENCHMARK_MOST_METRICS + 1]; /* ends with a NULL name */
};

/* Gives one result the error, for a benchmark that goes on with its others. */
void results_fail(Results *results, size_t index, const Error *error);

/* Measures one result, if it is wanted, or gives it the error. True if it then has a value. */
bool results_measure(Results *results, size_t index, const Harness *harness, const Operation *operation);
