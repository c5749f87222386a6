/* Measures a user's kernel like any other experiment. */
#pragma once

#include "agent/worker/benchmarks/benchmark.h"

/* The benchmark's variant is its Manifest. */
bool custom_run(const Harness *harness, Results *results, Error *error);
