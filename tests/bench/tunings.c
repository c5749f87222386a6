/* On a CPU: whether arithmetic on small integers reads the same after every search. */
#include <stdio.h>

#include "common/stats.h"
#include "tests/bench/sitting.h"

#define TUNINGS 6
#define MOST_RATIO 1.1

bool bench_tunings(Sitting *sitting, Error *error) {
    static const char *const METRICS[] = {"compute.int8", "compute.int16"};
    double values[COUNT_OF(METRICS)][TUNINGS];
    if (sitting->is_gpu)
        return true;
    for (size_t i = 0; i < TUNINGS; i++) {
        AUTO(json_t) *run = sitting_run_agent(
            sitting, (char *[]){"--retune", "--only", "compute.int8,compute.int16", NULL}, error);
        if (!run)
            return false;
        for (size_t m = 0; m < COUNT_OF(METRICS); m++)
            values[m][i] = sitting_number(run, METRICS[m], "value");
    }
    printf("\nGOP/s after each of %d fresh tunings.\n%-23s %9s %9s %7s\n", TUNINGS, "metric", "lowest",
           "highest", "ratio");
    for (size_t m = 0; m < COUNT_OF(METRICS); m++) {
        double low = stats_quantile(values[m], TUNINGS, 0), high = stats_quantile(values[m], TUNINGS, 1);
        printf("%-23s %9.1f %9.1f %7.4f  <= %g %s\n", METRICS[m], low, high, high / low, MOST_RATIO,
               sitting_judge(sitting, high / low <= MOST_RATIO));
    }
    return true;
}
