#include "server/analysis/stability.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "server/analysis/levels.h"

#define LEAST_RUNS 10
#define LEAST_PEERS 3
#define BLOCK_RUNS 30    /* noise is judged block by block, so that it can begin and end */
#define LEAST_NOISE 0.01 /* a device that is steadier than this troubles nobody */
#define LEAST_NOISE_OF_HOSTS 0.04
#define NOISE_RATIO 3
#define HIGH_NOISE_RATIO 2   /* a large group that is noisier than the rest is no fault */
#define MOST_SPIKE_RATE 0.02 /* siblings that are unstable too are no excuse */

#define LEAST_GAP 0.03
#define GAP_SIGMAS 6
#define EMPTY_SIGMAS 3 /* between the two speeds there is no run */
#define LEAST_AT_EACH_SPEED 4
#define LEAST_SHARE_AT_EACH 0.1
#define LEAST_CROSSINGS 5 /* fewer are a regression that came back */
#define CALM_RUNS 20      /* at one speed, before two speeds count as over */

typedef struct {
    double slow, fast, spread;
    size_t slow_runs;
    double slow_range;
} Speeds;

/* Cheap, and false for nearly every series: whether it jumps often enough to have two speeds. */
static bool jumps_often(const Series *series, double least) {
    size_t jumps = 0;
    for (size_t i = 1; i < series->count; i++)
        jumps += fabs(series->values[i] - series->values[i - 1]) > least;
    return jumps >= LEAST_CROSSINGS;
}

/* Splits the levels at their widest gap. */
static bool find_speeds(const Series *series, double noise, Speeds *speeds) {
    size_t count = series->count,
           least = max_u64(LEAST_AT_EACH_SPEED, (size_t)(LEAST_SHARE_AT_EACH * (double)count));
    AUTO_FREE double *sorted = memcpy(array_of(double, count), series->values, count * sizeof(double));
    size_t split = least;
    stats_sort(sorted, count);
    for (size_t i = least; i + least <= count; i++)
        if (sorted[i] - sorted[i - 1] > sorted[split] - sorted[split - 1])
            split = i;
    speeds->slow = stats_median(sorted, split);
    speeds->fast = stats_median(sorted + split, count - split);
    speeds->spread = fmax(noise, fmax(stats_spread(sorted, split, speeds->slow),
                                      stats_spread(sorted + split, count - split, speeds->fast)));
    speeds->slow_runs = split;
    speeds->slow_range = sorted[split - 1] - sorted[0];
    double empty = sorted[split] - sorted[split - 1];
    return empty >= EMPTY_SIGMAS * speeds->spread &&
           speeds->fast - speeds->slow >= GAP_SIGMAS * speeds->spread;
}

static bool check_two_speeds(const Panel *panel, Series *series, double spike_rate, Signals *signals) {
    double noise = panel->peers >= LEAST_PEERS ? panel->noise : 0,
           least = levels_least_change(panel, fmax(LEAST_GAP, area_tolerances(panel->area)->host));
    Speeds speeds;
    if (!jumps_often(series, fmax(least, GAP_SIGMAS * noise) / 1.5) || !find_speeds(series, noise, &speeds) ||
        speeds.fast - speeds.slow < least ||
        levels_may_be_chance(panel, spike_rate, speeds.slow_runs, series->count,
                             speeds.slow_range <= GAP_SIGMAS * noise))
        return false;
    /* Runs at neither speed are spikes, and are passed over. */
    size_t crossings = 0, first = 0, last = 0, stay = 0, longest_stay = 0;
    double reach = (speeds.fast - speeds.slow) / 3;
    for (int side = 0, run = 0; run < (int)series->count; run++) {
        int here = (fabs(series->values[run] - speeds.fast) < reach) -
                   (fabs(series->values[run] - speeds.slow) < reach);
        if (here * side < 0) {
            first = crossings++ ? first : (size_t)run;
            last = (size_t)run;
        }
        side = here ? here : side;
        stay = side < 0 ? stay + 1 : 0;
        longest_stay = max_u64(longest_stay, stay);
    }
    /* Mostly one slow stretch is a regression, with a few spikes of about its size. */
    if (crossings < LEAST_CROSSINGS || 3 * longest_stay > 2 * speeds.slow_runs)
        return false;
    bool is_over = series->count - last >= max_u64(CALM_RUNS, 4 * (last - first) / crossings);
    Signal signal =
        signal_on_runs(KIND_UNSTABLE, SHAPE_TWO_SPEEDS, panel, series, first, is_over ? last : series->count);
    signal_set_levels(&signal, &panel->metric, speeds.slow + series->driver_offset,
                      speeds.fast + series->driver_offset, speeds.spread / sqrt(LEAST_AT_EACH_SPEED));
    list_add(signals, signal);
    series->noise = fmax(series->noise, (speeds.fast - speeds.slow) / 2);
    series->own_noise = is_over ? series->own_noise : series->noise;
    return true;
}

/* The block's noise if it is far above the siblings', else 0. The margin grows as the block shrinks. */
static double excess_noise(const Panel *panel, double spike_rate, const double *levels, size_t count) {
    double least =
        fmax(levels_floor(panel, LEAST_NOISE), panel->noise * NOISE_RATIO * (1 + 3 / sqrt((double)count)));
    least = fmax(least,
                 fmax(HIGH_NOISE_RATIO * panel->high_noise,
                      levels_least_change(panel, area_is_host_side(panel->area) ? LEAST_NOISE_OF_HOSTS : 0)));
    size_t wide = 0;
    for (size_t i = 1; i < count; i++)
        wide += fabs(levels[i] - levels[i - 1]) > least / 2;
    double noise = 4 * wide >= count ? levels_noise(levels, count) : 0;
    /* A spike makes two wide differences. */
    return noise >= least && !levels_may_be_chance(panel, spike_rate, wide / 2, count, false) ? noise : 0;
}

static void check_noise(const Panel *panel, Series *series, double spike_rate, Signals *signals) {
    for (size_t end = series->count, start = end; end > 0; end = start) {
        size_t noisy_from = end;
        double worst = 0;
        for (double noise = 1; start > 0 && noise > 0;) {
            size_t block_end = start;
            start = start >= BLOCK_RUNS + LEAST_RUNS ? start - BLOCK_RUNS : 0;
            noise = excess_noise(panel, spike_rate, series->values + start, block_end - start);
            noisy_from = noise > 0 ? start : noisy_from;
            worst = fmax(worst, noise);
        }
        if (noisy_from == end)
            continue;
        Signal signal = signal_on_runs(KIND_UNSTABLE, SHAPE_NOISY, panel, series, noisy_from, end);
        signal.value = 100 * worst;
        signal.reference = 100 * panel->noise;
        signal.unit = "%";
        /* A block's start is too rough a date to blame anything. */
        signal.driver_from = signal.driver_to = signal.trait = signal.trait_value = "";
        list_add(signals, signal);
        series->noise = fmax(series->noise, worst);
        series->own_noise = signal.until ? series->own_noise : worst;
    }
}

/* Runs far below both of their neighbours. */
static double share_of_spikes(const Panel *panel, const Series *series) {
    double least = fmax(levels_floor(panel, LEAST_GAP), GAP_SIGMAS * panel->noise), spikes = 0;
    for (size_t i = 1; i + 1 < series->count; i++)
        spikes += series->values[i] < series->values[i - 1] - least &&
                  series->values[i] < series->values[i + 1] - least;
    return spikes / (double)series->count;
}

void stability_check(Panel *panel, Signals *signals) {
    AUTO_FREE double *shares = array_of(double, panel->count);
    double sum = 0;
    for (size_t i = 0; i < panel->count; i++)
        sum += shares[i] = share_of_spikes(panel, &panel->series[i]);
    if (!panel->is_part)
        panel->spike_shares = sum;
    for (size_t i = 0; i < panel->count; i++) {
        Series *series = &panel->series[i];
        double of_others = fmin(MOST_SPIKE_RATE, fmax(0, panel->spike_shares - shares[i]) /
                                                     (double)max_u64(1, panel->peers - 1));
        if (series->count >= LEAST_RUNS && !check_two_speeds(panel, series, of_others, signals) &&
            panel->peers >= LEAST_PEERS)
            check_noise(panel, series, of_others, signals);
    }
}
