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

void stats_sort(double *values, size_t count) {
    qsort(values, count, sizeof *values, by_value);
}

static double *copy_of(const double *values, size_t count) {
    return memcpy(allocated(malloc(count * sizeof *values)), values, count * sizeof *values);
}

/* Hoare's partition of values[low..high] around the middle value. Gives the lower part's last index. */
static size_t partition(double *values, size_t low, size_t high) {
    double pivot = values[low + (high - low) / 2];
    for (;; low++, high--) {
        while (values[low] < pivot)
            low++;
        while (values[high] > pivot)
            high--;
        if (low >= high)
            return high;
        double held = values[low];
        values[low] = values[high];
        values[high] = held;
    }
}

double stats_select(double *values, size_t count, size_t rank) {
    for (size_t low = 0, high = count - 1; low < high;) {
        size_t last = partition(values, low, high);
        if (rank <= last)
            high = last;
        else
            low = last + 1;
    }
    return values[rank];
}

double stats_quantile(const double *values, size_t count, double fraction) {
    AUTO_FREE double *work = copy_of(values, count);
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    double quantile = stats_select(work, count, below);
    if (position > (double)below)
        quantile +=
            (position - (double)below) * (stats_select(work + below + 1, count - below - 1, 0) - quantile);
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

double stats_spread(const double *values, size_t count, double centre) {
    AUTO_FREE double *distances = copy_of(values, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(distances[i] - centre);
    return MAD_TO_SIGMA * stats_median(distances, count);
}

Summary stats_summarise(const double *values, size_t count) {
    AUTO_FREE double *sorted = copy_of(values, count);
    size_t outside = values_outside_interval(count);
    stats_sort(sorted, count);
    Summary summary = {
        .median = stats_median(sorted, count),
        .low = sorted[outside],
        .high = sorted[count - 1 - outside],
    };
    if (summary.median != 0)
        summary.spread = stats_spread(values, count, summary.median) / fabs(summary.median);
    return summary;
}

size_t stats_count_distinct(double *values, size_t count) {
    size_t distinct = 0;
    if (count > 0)
        stats_sort(values, count);
    for (size_t i = 0; i < count; i++)
        distinct += i == 0 || values[i] != values[i - 1];
    return distinct;
}

double stats_cv(const double *values, size_t count) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return sqrt(squares / (double)(count - 1)) / mean;
}
