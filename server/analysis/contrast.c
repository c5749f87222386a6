#include "server/analysis/contrast.h"

#include <math.h>

#include "server/analysis/levels.h"

/* A page compares dozens of metrics, and one in twenty leaves its 95% interval by chance. */
#define PROOF_SIGMAS 3.5

void pool_add(Pool *pool, double value, double error) {
    pool->least = pool->count ? fmin(pool->least, value) : value;
    pool->most = fmax(pool->most, value);
    pool->count++;
    pool->logarithms += log(value);
    pool->variances += error * error;
}

double pool_value(const Pool *pool) {
    return pool->count ? exp(pool->logarithms / (double)pool->count) : NAN;
}

/* A host's devices share its moods, so their errors are not taken to average out. */
static double error_of(const Pool *pool) {
    return sqrt(pool->variances / (double)pool->count);
}

Contrast contrast_of(const Pool *pool, const Pool *baseline, bool lower_is_better, bool is_usual) {
    double difference = (lower_is_better ? -1 : 1) * log(pool_value(pool) / pool_value(baseline));
    if (!isfinite(difference))
        return (Contrast){NAN, NAN, NAN, NULL};
    double error = hypot(error_of(pool), error_of(baseline));
    Contrast contrast = {exp(difference), exp(difference - Z_95 * error), exp(difference + Z_95 * error),
                         NULL};
    if (fabs(difference) > PROOF_SIGMAS * error)
        contrast.verdict = fabs(difference) < CONTRAST_LEAST_NOTABLE ? "slight"
                           : is_usual                                ? "usual"
                           : difference < 0                          ? "slower"
                                                                     : "faster";
    else if (!isnan(error))
        contrast.verdict = fabs(difference) > Z_95 * error ? "unclear" : "noise";
    return contrast;
}
