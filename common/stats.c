#include "common/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAD_TO_SIGMA 1.4826 /* for normal data */
#define TAIL_OF_95 0.025

static int by_value(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double *sorted_copy(const double *values, size_t count) {
    double *sorted = allocated(malloc(count * sizeof *sorted));
    memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_value);
    return sorted;
}

static double quantile_of_sorted(const double *sorted, size_t count, double fraction) {
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position, above = min_u64(below + 1, count - 1);
    return sorted[below] + (position - (double)below) * (sorted[above] - sorted[below]);
}

double stats_quantile(const double *values, size_t count, double fraction) {
    double *sorted = sorted_copy(values, count);
    double quantile = quantile_of_sorted(sorted, count, fraction);
    free(sorted);
    return quantile;
}

double stats_median(const double *values, size_t count) {
    return stats_quantile(values, count, 0.5);
}

/* How many values each end can lose. The number of values below the true median is binomial; its
 * terms are kept as logarithms because 2^-count underflows. */
static size_t values_outside_interval(size_t count) {
    double log_term = -(double)count * M_LN2, tail = exp(log_term);
    size_t outside = 0;
    for (; outside < count / 2; outside++) {
        log_term += log((double)(count - outside) / (double)(outside + 1));
        tail += exp(log_term);
        if (tail > TAIL_OF_95)
            break;
    }
    return outside;
}

Summary stats_summarise(const double *values, size_t count) {
    double *work = sorted_copy(values, count);
    size_t outside = values_outside_interval(count);
    Summary summary = {
        .median = quantile_of_sorted(work, count, 0.5),
        .low = work[outside],
        .high = work[count - 1 - outside],
    };
    for (size_t i = 0; i < count; i++)
        work[i] = fabs(work[i] - summary.median);
    if (summary.median != 0)
        summary.spread = MAD_TO_SIGMA * stats_median(work, count) / fabs(summary.median);
    free(work);
    return summary;
}

double stats_cv(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / (double)(count - 1)) / mean;
}
