/* Whether two readings of one metric differ by more than noise. */
#pragma once

#include "common/base.h"

#define CONTRAST_LEAST_NOTABLE 0.01 /* with many runs, even less can be proven */

/* The geometric mean of some devices' values. It starts as {0}. */
typedef struct {
    size_t count;
    double logarithms, variances; /* sums */
    double least, most;
} Pool;

/* `error` is the value's standard error, as a fraction. */
void pool_add(Pool *pool, double value, double error);

/* NAN if it is empty. */
double pool_value(const Pool *pool);

typedef struct {
    double ratio, low, high; /* of speeds, with the 95% interval */
    const char *verdict; /* "slower", "faster", "usual", "slight", "unclear" or "noise"; NULL where there is
                            no ratio */
} Contrast;

/* `is_usual` if both are within the spread of their healthy siblings. */
Contrast contrast_of(const Pool *pool, const Pool *baseline, bool lower_is_better, bool is_usual);
