/* Nested random effects by the method of moments: on the ordinary devices, so that a broken one is not
 * "spread", and on all of them. Each driver has a centre of its own. */
#include "server/analysis/variance.h"

#include <math.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/course.h"
#include "server/analysis/levels.h"

#define SERIES_SAMPLED 500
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

/* The devices on one driver. */
typedef struct {
    const char *driver;
    double count, sum;
} Centre;

typedef LIST_OF(Centre) Centres;

static double level_of(const Panel *panel, const Standing *standings, size_t i) {
    return standings[i].level + panel->series[i].driver_offset;
}

static Centre *centre_of(Centres *centres, const Series *series) {
    const char *driver = device_version_at(series->device, SUBJECT_DRIVER, series->times[series->count - 1]);
    for (size_t i = 0; i < centres->count; i++)
        if (text_equal(centres->items[i].driver, driver))
            return &centres->items[i];
    list_add(centres, (Centre){.driver = driver});
    return &centres->items[centres->count - 1];
}

static bool counts(const Panel *panel, const Standing *standings, size_t i, bool with_outliers) {
    return with_outliers ? !panel->series[i].has_failed : standings[i].is_ordinary;
}

/* From the ordinary devices. A driver that has none is left out, and its devices are held against their
 * references. */
static Centres find_centres(const Panel *panel, const Standing *standings) {
    Centres centres = {0};
    for (size_t i = 0; i < panel->count; i++) {
        if (!standings[i].is_ordinary)
            continue;
        Centre *centre = centre_of(&centres, &panel->series[i]);
        centre->count++;
        centre->sum += level_of(panel, standings, i);
    }
    return centres;
}

/* Sums over the devices that count. */
typedef struct {
    double devices, hosts;
    double sum, squares, host_squares, host_sizes_squared; /* of the distances from their drivers' centres */
    double errors;                                         /* what run noise adds to `squares` */
} Totals;

static Totals total(const Panel *panel, const Standing *standings, Centres *centres, bool with_outliers) {
    Totals totals = {0};
    for (size_t start = 0, end = 0; start < panel->count; start = end) {
        double size = 0, sum = 0;
        for (;
             end < panel->count && panel->series[end].device->host_id == panel->series[start].device->host_id;
             end++) {
            const Centre *centre = centre_of(centres, &panel->series[end]);
            if (!counts(panel, standings, end, with_outliers) ||
                (centre->count == 1 && standings[end].is_ordinary && !with_outliers))
                continue;
            double distance = centre->count > 0
                                  ? level_of(panel, standings, end) - centre->sum / centre->count
                                  : standings[end].level - standings[end].reference;
            size++;
            sum += distance;
            totals.squares += distance * distance;
            totals.errors += isnan(panel->noise) ? 0 : standings[end].error * standings[end].error;
        }
        totals.devices += size;
        totals.hosts += size > 0;
        totals.sum += sum;
        totals.host_squares += size > 0 ? sum * sum / size : 0;
        totals.host_sizes_squared += size * size;
    }
    double of_mean = totals.devices > 0 ? totals.sum * totals.sum / totals.devices : 0;
    totals.squares -= of_mean;
    totals.host_squares -= of_mean;
    return totals;
}

static double root(double variance) {
    return sqrt(fmax(0, variance));
}

/* With one device a host, or one host, the two cannot be told apart, and it all counts as the devices'. */
static void split_hardware(Totals totals, double *between_devices, double *between_hosts) {
    double devices = totals.devices, hosts = totals.hosts;
    *between_devices = *between_hosts = NAN;
    if (devices < 2)
        return;
    bool is_nested = hosts > 1 && devices > hosts;
    double within = is_nested ? (totals.squares - totals.host_squares) / (devices - hosts)
                              : totals.squares / (devices - 1);
    *between_devices = root(within - totals.errors / devices);
    if (is_nested)
        *between_hosts = root((totals.host_squares - within * (hosts - 1)) /
                              (devices - totals.host_sizes_squared / devices));
}

/* The spread of the drivers' centres, less what it would be by chance. */
static double split_drivers(const Centres *centres, const Totals *totals) {
    double count = 0, drivers = 0, sum = 0, squares = 0;
    for (const Centre *centre = centres->items; centre < centres->items + centres->count; centre++) {
        drivers += centre->count > 0;
        count += centre->count;
        sum += centre->sum;
    }
    for (const Centre *centre = centres->items; centre < centres->items + centres->count; centre++)
        squares += centre->count > 0 ? centre->count * pow(centre->sum / centre->count - sum / count, 2) : 0;
    double chance = (drivers - 1) * totals->squares / fmax(1, totals->devices - drivers);
    return drivers > 1 ? root((squares - chance) / count) : NAN;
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
    int64_t outlier_host = 0;
    for (size_t i = 0; i < panel->count; i++) {
        const Series *series = &panel->series[i];
        variance.hosts += i == 0 || series->device->host_id != series[-1].device->host_id;
        variance.failed += series->has_failed;
        if (!series->has_failed)
            list_add(&levels, level_of(panel, standings, i));
        if (!series->has_failed && !standings[i].is_ordinary) {
            variance.outlier_hosts += variance.outliers++ == 0 || series->device->host_id != outlier_host;
            outlier_host = series->device->host_id;
        }
        list_add(&noises, series->noise);
        if (standings[i].is_judged)
            list_add(&thresholds, standings[i].threshold);
        if (series->count >= RUNS_TO_SHOW_NOISE)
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
    AUTO_FREE Centres centres = find_centres(panel, standings);
    Totals totals = total(panel, standings, &centres, false);
    split_hardware(totals, &variance.parts[PART_DEVICES], &variance.parts[PART_HOSTS]);
    split_hardware(variance.outliers ? total(panel, standings, &centres, true) : totals,
                   &variance.all_between_devices, &variance.all_between_hosts);
    variance.parts[PART_DRIVERS] = split_drivers(&centres, &totals);
    return variance;
}
