/* Every built-in benchmark, in the order in which they run. This is all of the worker that the parent may
 * include. */
#pragma once

#include "agent/shared/benchmark.h"

/* NULL after the last. */
const Benchmark *registry_get(size_t index);
