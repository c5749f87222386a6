#include "agent/worker/curves/sweep.h"

#include "common/stats.h"

/* Points within this factor of a stretch's first belong to it. */
#define LEVEL_FACTOR 1.3
/* A stretch is a level of its own only this far above the one before: caches differ by more. */
#define STEP_FACTOR 1.35

size_t sweep_plateaus(const double *y, size_t count, Plateau *plateaus) {
    size_t found = 0, start = 0; /* of the last level */
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (end = first + 1; end < count && y[end] <= LEVEL_FACTOR * y[first];)
            end++;
        /* One point alone lies on the way between two levels, unless the sweep ends there. */
        if (end - first == 1 && end < count)
            continue;
        if (found == 0 || stats_median(y + first, end - first) >= STEP_FACTOR * plateaus[found - 1].y) {
            start = first;
            found++;
        }
        plateaus[found - 1] = (Plateau){end - 1, stats_median(y + start, end - start)};
    }
    return found;
}

double sweep_knee(const double *x, const double *y, size_t count, double share) {
    double bar = share * stats_quantile(y, count, 1);
    size_t i = 0;
    while (i + 1 < count && y[i] < bar)
        i++;
    return i == 0 ? x[0] : x[i - 1] + (x[i] - x[i - 1]) * (bar - y[i - 1]) / (y[i] - y[i - 1]);
}

size_t sweep_crossing(const double *ours, const double *theirs, size_t count) {
    size_t from = count;
    while (from > 0 && ours[from - 1] < theirs[from - 1])
        from--;
    return from;
}
