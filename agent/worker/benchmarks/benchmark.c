#include "agent/worker/benchmarks/benchmark.h"

void results_fail(Results *results, size_t index, const Error *error) {
    json_decref(results->of[index]);
    results->of[index] = result_of_error(&results->benchmark->metrics[index], error);
}

bool results_measure(Results *results, size_t index, const Harness *harness, const Operation *operation) {
    Error error;
    if (!results->wanted[index])
        return false;
    if (operation_measure(harness, operation, results->of[index], &error))
        return true;
    results_fail(results, index, &error);
    return false;
}
