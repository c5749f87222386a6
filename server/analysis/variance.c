/* Nested random effects by the method of moments, on the ordinary devices, so that a broken one is not
 * "spread". */
#include "server/analysis/variance.h"

#include <math.h>

#include "common/stats.h"
#include "server/analysis/course.h"
#include "server/analysis/levels.h"

#define SERIES_SAMPLED 500
#define RUNS_FOR_RANKING 5
/* The step that is quoted is one that has lasted three runs, after twenty normal ones. */
#define QUOTED_BEFORE 20
#define QUOTED_AFTER 3

/* Frees the list. */
static double median_or_nan(Numbers *values) {
    double median = values->count ? stats_median(values->items, values->count) : NAN;
    free(values->items);
    return median;
}

static void split_time(const Panel *panel, Variance *variance) {
    Numbers within = {0}, between = {0};
    for (size_t i = 0; i < panel->count; i += 1 + panel->count / SERIES_SAMPLED) {
        const Series *series = &panel->series[i];
        double count = (double)series->count;
        if (!isnan(series->within_run))
            list_add(&within, series->within_run);
        if (series->count > 1) /* The MAD of a few values reads low. */
            list_add(&between, count / (count - 0.8) *
                                   stats_spread(series->values, series->count,
                                                stats_median(series->values, series->count)));
    }
    variance->parts[PART_WITHIN_RUN] = median_or_nan(&within);
    variance->parts[PART_RUNS] = fmax(median_or_nan(&between), panel->noise);
}

/* Sums over the ordinary devices. */
typedef struct {
    double devices, hosts;
    double squares, host_squares, host_sizes_squared; /* of the distances from their drivers' centres */
    double errors;                                    /* what run noise adds to `squares` */
} Totals;

static Totals total(const Panel *panel, const Standing *standings) {
    Totals totals = {0};
    for (size_t start = 0, end = 0; start < panel->count; start = end) {
        double size = 0, sum = 0;
        for (;
             end < panel->count && panel->series[end].device->host_id == panel->series[start].device->host_id;
             end++) {
            double distance = standings[end].level - standings[end].reference;
            if (!standings[end].is_ordinary || standings[end].is_alone || standings[end].peers < 2)
                continue;
            size++;
            sum += distance;
            totals.squares += distance * distance;
            totals.errors += isnan(panel->noise) ? 0 : standings[end].error * standings[end].error;
        }
        totals.devices += size;
        totals.hosts += size > 0;
        totals.host_squares += size > 0 ? sum * sum / size : 0;
        totals.host_sizes_squared += size * size;
    }
    return totals;
}

static double root(double variance) {
    return sqrt(fmax(0, variance));
}

/* With one device a host, or one host, the two cannot be told apart, and it all counts as the devices'. */
static void split_hardware(Totals totals, Variance *variance) {
    double devices = totals.devices, hosts = totals.hosts;
    variance->parts[PART_DEVICES] = variance->parts[PART_HOSTS] = NAN;
    if (devices < 2)
        return;
    bool is_nested = hosts > 1 && devices > hosts;
    double within = is_nested ? (totals.squares - totals.host_squares) / (devices - hosts)
                              : totals.squares / (devices - 1);
    variance->parts[PART_DEVICES] = root(within - totals.errors / devices);
    if (is_nested)
        variance->parts[PART_HOSTS] = root((totals.host_squares - within * (hosts - 1)) /
                                           (devices - totals.host_sizes_squared / devices));
}

/* The spread of the drivers' centres, less what it would be by chance. */
static void split_drivers(const Panel *panel, const Standing *standings, Variance *variance) {
    double count = 0, sum = 0, squares = 0, chance = 0, origin = standings->reference;
    bool differ = false;
    for (const Standing *standing = standings; standing < standings + panel->count; standing++) {
        double centre = (standing->is_alone ? standing->level : standing->reference) - origin;
        differ |= centre != 0;
        count++;
        sum += centre;
        squares += centre * centre;
        chance += pow(standing->reference_error, 2) * (1 - (double)standing->peers / (double)panel->count);
    }
    variance->parts[PART_DRIVERS] = differ ? root((squares - sum * sum / count - chance) / count) : NAN;
}

static void rank_noise(const Series *series, Variance *variance) {
    size_t place = NOISIEST_KEPT;
    for (; place > 0 && (!variance->noisiest[place - 1] || variance->noises[place - 1] < series->own_noise);
         place--) {
        if (place == NOISIEST_KEPT)
            continue;
        variance->noisiest[place] = variance->noisiest[place - 1];
        variance->noises[place] = variance->noises[place - 1];
    }
    if (place < NOISIEST_KEPT) {
        variance->noisiest[place] = series->device;
        variance->noises[place] = series->own_noise;
    }
}

Variance variance_split(const Panel *panel, const Standing *standings) {
    Variance variance = {.devices = panel->count, .runs = panel->runs, .least_dip = NAN, .least_step = NAN};
    Numbers levels = {0}, thresholds = {0}, noises = {0};
    for (size_t i = 0; i < panel->count; i++) {
        const Series *series = &panel->series[i];
        variance.hosts += i == 0 || series->device->host_id != series[-1].device->host_id;
        list_add(&levels, standings[i].level);
        list_add(&noises, series->noise);
        if (standings[i].peers > 1)
            list_add(&thresholds, standings[i].threshold);
        if (series->count >= RUNS_FOR_RANKING)
            rank_noise(series, &variance);
    }
    variance.typical = level_to_value(&panel->metric, median_or_nan(&levels));
    variance.least_outlier = median_or_nan(&thresholds);
    double noise = median_or_nan(&noises);
    if (!isnan(panel->noise)) {
        variance.least_dip = course_least_dip(panel, noise);
        variance.least_step = course_least_step(panel, noise, QUOTED_BEFORE, QUOTED_AFTER);
    }
    split_time(panel, &variance);
    split_hardware(total(panel, standings), &variance);
    split_drivers(panel, standings, &variance);
    return variance;
}
