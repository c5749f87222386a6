/* A running median removes spikes; binary segmentation proposes cuts; and dynamic programming keeps those
 * that pay for themselves in likelihood. Costs are -2 log likelihood, in units where the noise is 1. */
#include "server/analysis/segments.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "server/analysis/levels.h"

#define WINDOW 5 /* of the running median, which so removes up to two runs in a row */
#define SPIKE_SIGMAS 4.0
#define SHORTEST 3
#define SHORTEST_SLOPE 8
#define GAIN_TO_PROPOSE 9
#define COST_OF_CUT 22
#define COST_OF_SLOPE 14
#define REACH_OF_DATING 3
#define ERRATIC 1.5 /* times the noise */
#define SHORT 16

/* Running sums over the runs before an index. */
typedef struct {
    double levels, squares, moments;
} Sums;

typedef struct {
    double cost, mean, slope, squares;
} Line;

static double without_spike(const double *levels, size_t count, size_t run, double noise) {
    double limit = SPIKE_SIGMAS * noise, level = levels[run], window[WINDOW];
    if (run > 0 && run + 1 < count && fabs(level - levels[run - 1]) <= limit &&
        fabs(level - levels[run + 1]) <= limit)
        return level;
    memcpy(window, levels + min_u64(run - min_u64(run, WINDOW / 2), count - WINDOW), sizeof window);
    double median = stats_select(window, WINDOW, WINDOW / 2);
    return fabs(level - median) > limit ? median : level;
}

/* A stretch may be noisier than its series, at a price: a throttling device is slow by varying amounts. */
static double cost_of(double squares, double runs) {
    return squares <= runs ? squares : runs * (1 + log(squares / runs));
}

static Line best_line(const Sums *sums, size_t start, size_t end) {
    double runs = (double)(end - start), total = sums[end].levels - sums[start].levels;
    Line flat = {.mean = total / runs,
                 .squares = sums[end].squares - sums[start].squares - total * total / runs};
    flat.cost = cost_of(flat.squares, runs);
    if (end - start < SHORTEST_SLOPE)
        return flat;
    double moment = sums[end].moments - sums[start].moments - total * (double)(start + end - 1) / 2;
    Line sloped = {.mean = flat.mean, .slope = moment * 12 / (runs * (runs * runs - 1))};
    sloped.squares = flat.squares - sloped.slope * moment;
    sloped.cost = cost_of(sloped.squares, runs) + COST_OF_SLOPE;
    return sloped.cost < flat.cost ? sloped : flat;
}

/* Where two means fit much better than one; 0 if nowhere. */
static size_t best_cut(const Sums *sums, size_t start, size_t end) {
    double runs = (double)(end - start), mean = (sums[end].levels - sums[start].levels) / runs;
    double best_gain = GAIN_TO_PROPOSE;
    size_t best = 0;
    for (size_t cut = start + 1; cut < end; cut++) {
        double before = (double)(cut - start), excess = sums[cut].levels - sums[start].levels - before * mean;
        double weight = before * (runs - before);
        if (excess * excess * runs > best_gain * weight) {
            best_gain = excess * excess * runs / weight;
            best = cut;
        }
    }
    return best;
}

/* `is_cut` comes with the jumps marked, and both ends. */
static void propose_cuts(const Sums *sums, size_t count, bool *is_cut) {
    for (size_t start = 0; start < count;) {
        size_t end = start + 1;
        while (!is_cut[end])
            end++;
        size_t cut = best_cut(sums, start, end);
        if (cut)
            is_cut[cut] = true;
        else
            start = end;
    }
}

/* Gives, for each end, where the last segment of the cheapest fit up to there starts. */
static size_t *choose_cuts(const Sums *sums, size_t count, const bool *is_cut) {
    size_t *starts = array_of(size_t, count);
    AUTO_FREE double *costs = array_of(double, count);
    for (size_t end = 1; end <= count; end++) {
        costs[end] = INFINITY;
        for (size_t start = 0; is_cut[end] && start + SHORTEST <= end; start++) {
            double cost =
                is_cut[start] ? costs[start] + COST_OF_CUT + best_line(sums, start, end).cost : INFINITY;
            if (cost < costs[end]) {
                costs[end] = cost;
                starts[end] = start;
            }
        }
    }
    return starts;
}

static double misfit(const Segment *segment, const double *levels, size_t run) {
    double sigmas = fmin(SPIKE_SIGMAS, fabs(levels[run] - segment_at(segment, run)) / segment->spread);
    return sigmas * sigmas;
}

/* The running median can move a step towards a spike beside it, so the measured runs have the last word. */
static void date_step(Segment *before, Segment *after, const double *levels) {
    size_t from = after->start - min_u64(REACH_OF_DATING, after->start - before->start - 2);
    size_t to = min_u64(after->start + REACH_OF_DATING, after->end - 2), best = from;
    double cost = 0, least = 0;
    for (size_t run = from; run < to; run++) {
        cost += misfit(before, levels, run) - misfit(after, levels, run);
        if (cost < least || (cost == least && run < after->start)) {
            least = cost;
            best = run + 1;
        }
    }
    before->last = segment_at(before, best - 1);
    after->first = segment_at(after, best);
    before->end = after->start = best;
}

/* Spikes that come close together survive the running median and pull a mean down, but not the middle of the
 * runs as measured. */
static void steady(Segment *segment, const double *levels, double noise) {
    size_t count = segment->end - segment->start, near = 0;
    bool is_flat = segment->first == segment->last;
    if (segment->spread < ERRATIC * noise && (!is_flat || count > SHORT))
        return;
    double typical = levels_typical(levels + segment->start, count, noise);
    for (size_t run = segment->start; run < segment->end; run++)
        near += fabs(levels[run] - typical) <= SPIKE_SIGMAS * noise;
    if (2 * near > count)
        *segment = (Segment){segment->start, segment->end, typical, typical, noise};
}

static int by_start(const void *a, const void *b) {
    return ORDER(((const Segment *)a)->start, ((const Segment *)b)->start);
}

Segments segments_fit(const double *levels, size_t count, double noise) {
    Segments segments = {0};
    if (count < WINDOW) {
        double level = levels_typical(levels, count, noise);
        list_add(&segments, (Segment){0, count, level, level, noise});
        return segments;
    }
    AUTO_FREE Sums *sums = array_of(Sums, count);
    AUTO_FREE bool *is_cut = array_of(bool, count);
    double origin = without_spike(levels, count, 0, noise), previous = 0;
    for (size_t run = 0; run < count; run++) {
        double level = (without_spike(levels, count, run, noise) - origin) / noise;
        sums[run + 1] = (Sums){sums[run].levels + level, sums[run].squares + level * level,
                               sums[run].moments + level * (double)run};
        is_cut[run] = fabs(level - previous) > SPIKE_SIGMAS;
        previous = level;
    }
    is_cut[0] = is_cut[count] = true;
    propose_cuts(sums, count, is_cut);
    AUTO_FREE size_t *starts = choose_cuts(sums, count, is_cut);
    for (size_t end = count; end > 0; end = starts[end]) {
        Line line = best_line(sums, starts[end], end);
        double runs = (double)(end - starts[end]), rise = line.slope * (runs - 1) / 2;
        list_add(&segments,
                 (Segment){starts[end], end, origin + noise * (line.mean - rise),
                           origin + noise * (line.mean + rise), noise * sqrt(fmax(1, line.squares / runs))});
    }
    list_sort(&segments, by_start);
    for (size_t i = 0; i < segments.count; i++)
        steady(&segments.items[i], levels, noise);
    for (size_t i = 1; i < segments.count; i++)
        date_step(&segments.items[i - 1], &segments.items[i], levels);
    return segments;
}
