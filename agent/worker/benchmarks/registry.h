/* Every built-in benchmark, in the order in which they run. */
#pragma once

#include "agent/worker/benchmarks/benchmark.h"

/* NULL after the last. */
const Benchmark *registry_get(size_t index);
