#include "server/analysis/levels.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"

#define LEAST_NOISE 0.0005 /* a device that repeats to the last digit still has some */
#define ZERO_AS_FRACTION 0.001
#define FINEST_DECIMALS 9
#define FLOAT_ERROR 2e-7 /* values are kept in single precision */
#define VALUES_FOR_RESOLUTION 4

/* The mean of the smallest three quarters of |a - b|, for a and b normal with a deviation of 1. */
#define TRIMMED_DIFFERENCE 0.728
#define RUNS_FOR_OWN_NOISE 8 /* with fewer, one spike is a quarter of the differences */
#define NEAR_SIGMAS 4
#define SERIES_FOR_HIGH_NOISE 20
#define HIGH_NOISE_QUANTILE 0.85

#define SERIES_FOR_SWING 500
#define SHARE_OF_SWINGS 0.12 /* of a device's pairs of runs lie at least its swing apart */
#define SHARE_SWINGING 0.05  /* of the devices have at least the cohort's swing */
#define LEAST_SWINGING 3
#define MOST_SWING_SIGMAS 6
#define STRAY_SIGMAS 8 /* a run that far off is a stray one, and no mood */
#define BEYOND_SWING 1.05
#define SWING_UNSEEN 4.0 /* over the runs: few of them have not shown the widest yet */

#define WANDER_LAG 4
#define JUMP_SIGMAS 4
#define RUNS_FOR_WANDER 20
#define SERIES_FOR_WANDER 200

/* How many findings a panel may owe to spikes that follow each other. */
#define CHANCE_ALLOWED 0.002
#define CREDIT_FOR_AGREEING 50   /* a fault repeats its value; spikes come in all sizes */
#define STRICTER_FOR_SCATTERED 4 /* such spikes are not urgent, and stay in the history */
#define MOST_SPIKES_IN_A_ROW 5
#define SHORT_STRETCH 7
#define SHARE_OF_SHORT_STRETCH 0.75 /* of its runs must be slow */

double level_to_value(const Metric *metric, double level) {
    return exp(metric->lower_is_better ? -level : level);
}

/* The coarsest power of ten, from `digit` down, of which the value is a multiple. */
static double last_digit(double value, double digit) {
    for (int i = 0; i < FINEST_DECIMALS && fabs(remainder(value, digit)) > FLOAT_ERROR * value; i++)
        digit /= 10;
    return digit;
}

/* Sets the resolution, and what stands in for a zero, which has no logarithm. That is a dead device
 * where higher is better and zeros are the exception. Otherwise it is 0, and the run is dropped. */
static void survey(Panel *panel) {
    Numbers latest = {0};
    size_t zeros = 0;
    double digit = 1;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++)
        for (size_t i = series->count - min_u64(series->count, VALUES_FOR_RESOLUTION); i < series->count;
             i++) {
            zeros += series->values[i] == 0;
            if (series->values[i] <= 0)
                continue;
            list_add(&latest, series->values[i]);
            digit = last_digit(series->values[i], digit);
        }
    double typical = latest.count ? stats_median(latest.items, latest.count) : 1;
    panel->resolution = log1p(digit / typical);
    free(latest.items);
    panel->for_zero =
        !panel->metric.lower_is_better && zeros <= latest.count ? ZERO_AS_FRACTION * typical : 0;
}

void levels_convert(Panel *panel) {
    if (!panel->is_part)
        survey(panel);
    double for_zero = panel->for_zero, sign = panel->metric.lower_is_better ? -1 : 1;
    size_t filled = 0;
    for (Series *series = panel->series; series < panel->series + panel->count; series++) {
        size_t kept = 0;
        double latest = series->count ? series->values[series->count - 1] : 1;
        series->has_failed = failure_of(latest) || (latest == 0 && for_zero > 0);
        for (size_t i = 0; i < series->count; i++) {
            double value = series->values[i] == 0 ? for_zero : series->values[i];
            if (value <= 0)
                continue;
            series->times[kept] = series->times[i];
            series->values[kept++] = sign * log(value);
        }
        series->count = kept;
        if (kept > 0)
            panel->series[filled++] = *series;
    }
    panel->count = filled;
}

/* Overwrites the differences, of which there is at least one. */
static double noise_of(double *differences, size_t total, bool without_trend) {
    size_t kept = max_u64(1, total * 3 / 4);
    double trend = without_trend ? stats_select(differences, total, total / 2) : 0, sum = 0;
    for (size_t i = 0; i < total; i++)
        differences[i] = fabs(differences[i] - trend);
    stats_select(differences, total, kept - 1);
    for (size_t i = 0; i < kept; i++)
        sum += differences[i];
    return sum / (double)kept / TRIMMED_DIFFERENCE;
}

double levels_noise(const double *levels, size_t count) {
    AUTO_FREE double *differences = array_of(double, count);
    for (size_t i = 1; i < count; i++)
        differences[i - 1] = levels[i] - levels[i - 1];
    return noise_of(differences, count - 1, count >= RUNS_FOR_OWN_NOISE);
}

static double middle_of_three(const double *levels) {
    return fmax(fmin(levels[0], levels[1]), fmin(fmax(levels[0], levels[1]), levels[2]));
}

/* Between runs that lie far apart, with no step between them: a step would pass for wander, and so hide
 * itself. NAN if too few are left. */
static double far_noise(const Series *series, double noise) {
    const double *levels = series->values;
    AUTO_FREE double *differences = array_of(double, series->count);
    size_t total = 0;
    for (size_t run = 1, since = 0; run < series->count; run++) {
        if (run >= 3 && run + 3 <= series->count &&
            fabs(middle_of_three(levels + run) - middle_of_three(levels + run - 3)) > JUMP_SIGMAS * noise &&
            fabs(levels[run] - levels[run - 1]) > JUMP_SIGMAS * noise / 2)
            since = run;
        if (run >= since + WANDER_LAG)
            differences[total++] = levels[run] - levels[run - WANDER_LAG];
    }
    return 2 * total >= series->count ? noise_of(differences, total, true) : NAN;
}

/* Where runs far apart differ by more than neighbours do, the excess is wander. */
static double measure_wander(const Panel *panel, double least_noise) {
    AUTO_FREE Numbers ratios = {0};
    size_t runs = 0;
    for (size_t i = 0; i < panel->count; i += 1 + panel->count / SERIES_FOR_WANDER) {
        const Series *series = &panel->series[i];
        if (series->count < RUNS_FOR_WANDER)
            continue;
        double near = fmax(series->own_noise, least_noise), far = far_noise(series, near);
        if (isnan(far))
            continue;
        list_add(&ratios, far / near);
        runs += series->count;
    }
    double ratio = ratios.count ? stats_median(ratios.items, ratios.count) : 0;
    return runs > 0 && ratio > 1 + 2 / sqrt((double)runs) ? panel->noise * sqrt(ratio * ratio - 1) : 0;
}

/* Hosts have moods, which come too often to be stray runs and too seldom to count as noise. A step is one
 * difference, and so no swing. */
static double measure_swing(const Panel *panel) {
    AUTO_FREE Numbers swings = {0};
    for (size_t i = 0; i < panel->count; i += 1 + panel->count / SERIES_FOR_SWING) {
        const Series *series = &panel->series[i];
        size_t total = series->count - 1, rank = max_u64(2, (size_t)ceil(SHARE_OF_SWINGS * (double)total));
        AUTO_FREE double *differences = array_of(double, total);
        double noise = fmax(series->own_noise, panel->noise);
        for (size_t run = 0; run < total; run++) {
            double difference = fabs(series->values[run + 1] - series->values[run]);
            differences[run] =
                difference > STRAY_SIGMAS * noise ? 0 : fmin(difference, MOST_SWING_SIGMAS * noise);
        }
        if (total >= rank)
            list_add(&swings, (BEYOND_SWING + SWING_UNSEEN / (double)series->count) *
                                  stats_select(differences, total, total - rank));
    }
    size_t rank = max_u64(LEAST_SWINGING, (size_t)ceil(SHARE_SWINGING * (double)swings.count));
    return swings.count >= rank ? stats_select(swings.items, swings.count, swings.count - rank) : 0;
}

static double least_noise_of(const Panel *panel) {
    return fmax(LEAST_NOISE, panel->resolution / sqrt(12));
}

static void learn_noise(Panel *panel) {
    AUTO_FREE Numbers noises = {0};
    double least = least_noise_of(panel);
    panel->peers = panel->count;
    panel->runs = 0;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        if (series->count > 1)
            list_add(&noises, series->own_noise);
        panel->runs += series->count;
    }
    panel->noise =
        noises.count ? fmax(least, stats_select(noises.items, noises.count, (noises.count - 1) / 2)) : NAN;
    panel->high_noise =
        noises.count >= SERIES_FOR_HIGH_NOISE
            ? fmax(panel->noise, stats_quantile(noises.items, noises.count, HIGH_NOISE_QUANTILE))
            : panel->noise;
    panel->wander = measure_wander(panel, least);
    panel->swing = area_is_host_side(panel->area) ? measure_swing(panel) : 0;
}

void levels_measure_noise(Panel *panel) {
    for (Series *series = panel->series; series < panel->series + panel->count; series++)
        series->own_noise = series->count > 1 ? levels_noise(series->values, series->count) : NAN;
    if (!panel->is_part)
        learn_noise(panel);
    /* Few runs may agree by luck, so the less is known, the more noise is assumed. */
    double known = (double)(panel->runs - panel->peers), measured = known > 0 ? panel->noise : 0;
    double assumed = hypot(measured * (1 + 2 / (known + 1)), ASSUMED_SPREAD / (known + 1));
    for (Series *series = panel->series; series < panel->series + panel->count; series++)
        series->noise = known == 0 && series->count == 1
                            ? least_noise_of(panel)
                            : fmax(assumed, series->count >= RUNS_FOR_OWN_NOISE ? series->own_noise : 0);
}

double levels_typical(const double *levels, size_t count, double noise) {
    AUTO_FREE double *work = memcpy(array_of(double, count), levels, count * sizeof *levels);
    double middle = stats_select(work, count, count / 2), sum = 0, near = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(levels[i] - middle) > NEAR_SIGMAS * noise)
            continue;
        sum += levels[i];
        near++;
    }
    return sum / near;
}

double levels_floor(const Panel *panel, double least) {
    return fmax(least, 1.5 * panel->resolution);
}

double levels_least_change(const Panel *panel, double least) {
    return fmax(levels_floor(panel, fmax(least, area_tolerances(panel->area)->least_step)), panel->swing);
}

double levels_shown_noise(const Series *series) {
    return series->count >= RUNS_TO_SHOW_NOISE ? series->own_noise : series->noise;
}

bool levels_may_be_spikes(const Panel *panel, const Series *series, size_t start, size_t end, double normal,
                          double slow) {
    double lowest = INFINITY, highest = -INFINITY, bad = 0;
    for (size_t i = start; i < end && bad <= MOST_SPIKES_IN_A_ROW; i++) {
        if (series->values[i] > normal - fmin((normal - slow) / 2, NEAR_SIGMAS * series->noise))
            continue;
        lowest = fmin(lowest, series->values[i]);
        highest = fmax(highest, series->values[i]);
        bad++;
    }
    if (end - start <= SHORT_STRETCH && bad < SHARE_OF_SHORT_STRETCH * (double)(end - start) &&
        bad <= MOST_SPIKES_IN_A_ROW)
        return true;
    if (bad < 2 || bad > MOST_SPIKES_IN_A_ROW)
        return bad < 2;
    /* Only a series' last runs can be a fault that lasts, but any of its runs one that has passed. */
    double places = (double)(end == series->count ? panel->peers : panel->runs);
    double credit = (normal - highest) / fmax(highest - lowest, series->noise) / 2;
    return places * pow(panel->spike_rate, bad) > CHANCE_ALLOWED * fmin(fmax(1, credit), CREDIT_FOR_AGREEING);
}

bool levels_may_be_chance(const Panel *panel, double spike_rate, size_t bad, size_t runs, bool agree) {
    /* An upper bound of the binomial tail: any `bad` of the runs are spikes. */
    double chance = STRICTER_FOR_SCATTERED * (double)panel->runs / (double)runs;
    for (size_t i = 0; i < bad; i++)
        chance = fmin(1e100, chance * spike_rate * (double)(runs - i) / (double)(i + 1));
    return spike_rate * (double)runs >= (double)bad ||
           chance > CHANCE_ALLOWED * (agree ? CREDIT_FOR_AGREEING : 1);
}
