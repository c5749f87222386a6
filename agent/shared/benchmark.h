/* What a benchmark is. The parent plans with its metrics, and only a worker runs it. */
#pragma once

#include "agent/shared/result.h"

#define BENCHMARK_MOST_METRICS 8

/* Shares of the profile's times. The bandwidths get all, since fleets are judged by tenths of a percent
 * there. Studies get least: what the host's clock times is too noisy to gain from many samples. */
#define EFFORT_FULL 1.0
#define EFFORT_PEAK 0.25
#define EFFORT_BRIEF 0.06

typedef struct {
    const char *file;    /* under kernels/, unless `text` is given */
    const char *options; /* for the compiler; may be NULL */
    const char *text;    /* a user's source, which gets no prelude */
    bool needs_sm_90a;   /* see agent/worker/opencl/ptx.h */
} KernelSource;

typedef struct Harness Harness;
typedef struct Results Results;

/* One set-up and the metrics that share it. A crash or a timeout costs all of them. */
typedef struct {
    /* On failure, the results that have no value yet get the error. */
    bool (*run)(const Harness *harness, Results *results, Error *error);
    const void *variant; /* for a `run` that serves several benchmarks */
    double effort;
    size_t quick_metrics;    /* so many of the first are in the quick profile */
    bool fills_driver_cache; /* with kernels that are never built again */
    bool is_slow_to_build;   /* so that a first run compiles it ahead, beside others */
    bool needs_company;      /* it is measured while the host's other devices do the same */
    Metric metrics[BENCHMARK_MOST_METRICS + 1]; /* ends with a NULL name */
} Benchmark;
