#include "agent/worker/benchmarks/benchmark.h"

bool results_measure(Results *results, size_t index, const Harness *harness, const Operation *operation) {
    Error error;
    if (!results->wanted[index])
        return false;
    if (operation_measure(harness, operation, &results->of[index], &error))
        return true;
    result_fail(&results->of[index], &error);
    return false;
}
