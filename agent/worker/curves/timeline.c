#include "agent/worker/curves/timeline.h"

#include <math.h>

/* The first start or end after `now_s`. */
static double next_edge(const Span *spans, size_t count, double now_s) {
    double next_s = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double edge_s = spans[i].start_s > now_s ? spans[i].start_s : spans[i].end_s;
        if (edge_s > now_s)
            next_s = fmin(next_s, edge_s);
    }
    return next_s;
}

TimelineShares timeline_shares(const Span *spans, size_t count, double whole_s) {
    double seconds[2][2] = {{0}}; /* by whether a copy runs, and whether a kernel does */
    for (double now_s = next_edge(spans, count, -INFINITY), next_s = 0;
         isfinite(next_s = next_edge(spans, count, now_s));) {
        bool running[2] = {false, false};
        for (size_t i = 0; i < count; i++)
            running[spans[i].is_kernel] |= spans[i].start_s <= now_s && now_s < spans[i].end_s;
        seconds[running[0]][running[1]] += next_s - now_s;
        now_s = next_s;
    }
    double both_s = seconds[1][1], busy_s = both_s + seconds[1][0] + seconds[0][1];
    double shorter_s = both_s + fmin(seconds[1][0], seconds[0][1]);
    return (TimelineShares){fmax(1 - busy_s / whole_s, 0), shorter_s > 0 ? both_s / shorter_s : 0};
}
