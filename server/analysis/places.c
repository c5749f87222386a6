#include "server/analysis/places.h"

#include <math.h>

#include "common/stats.h"
#include "server/analysis/levels.h"

#define MOST_SLICES 90
#define MOST_IN_BAND 200 /* devices; more would not move its edges visibly */
#define LEAST_IN_BAND 3
#define PACES_CARRIED 3 /* for so long, a device's last value stands for it */
#define BAND_TAIL 0.1

Places places_list(const Panel *panel) {
    Places places = {0};
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        if (series->replaced_at || series->count == 0)
            continue;
        double latest = series->values[series->count - 1];
        list_add(&places, ((Place){series->device->id, series->times[series->count - 1], latest,
                                   latest >= 0 ? latest : NAN, NAN, NAN, NAN, NAN, NAN}));
    }
    return places;
}

/* Two bad runs at the end are too few for a step, and too many to pass over. */
static double present_level(const Series *series, const Course *course, const Standing *standing) {
    const Dip *dip = course->dips.count ? &course->dips.items[course->dips.count - 1] : NULL;
    return dip && dip->end == series->count && dip->end - dip->start > 1 ? dip->slow : standing->level;
}

void places_judge(Places *places, const Panel *panel, const Course *courses, const Standing *standings) {
    Place *place = places->items;
    for (size_t i = 0; places->count > 0 && i < panel->count; i++) {
        const Series *series = &panel->series[i];
        const Standing *standing = &standings[i];
        if (series->replaced_at)
            continue;
        while (place->device_id != series->device->id)
            place++;
        if (place->latest < 0)
            continue; /* an older value would hide that it has none now */
        double level = present_level(series, &courses[i], standing);
        place->value = level_to_value(&panel->metric, level + series->driver_offset);
        place->error = standing->error;
        /* A spread of samples says little of the spread of runs, but runs are no calmer than that. */
        place->noise = isnan(panel->noise) ? fmax(ASSUMED_SPREAD, series->within_run) : series->noise;
        place->shown_noise = levels_shown_noise(series);
        if (isnan(panel->noise))
            place->error = place->noise;
        if (!standing->is_judged)
            continue;
        place->reference = level_to_value(&panel->metric, standing->reference + series->driver_offset);
        place->distance = (level - standing->reference) / standing->threshold;
    }
}

double place_change(const Place *place, bool lower_is_better) {
    return (lower_is_better ? place->reference / place->value : place->value / place->reference) - 1;
}

static void add_slice(const Panel *panel, Moment time, Moment width, Band *band) {
    double values[MOST_IN_BAND];
    size_t count = 0, stride = (panel->count + MOST_IN_BAND - 1) / MOST_IN_BAND;
    for (size_t i = 0; i < panel->count; i += stride) {
        const Series *series = &panel->series[i];
        size_t next = series_find(series, time + 1);
        if (next > 0 && series->values[next - 1] > 0 &&
            time - series->times[next - 1] <= width + PACES_CARRIED * series->device->pace)
            values[count++] = series->values[next - 1];
    }
    if (count >= LEAST_IN_BAND)
        list_add(band, ((Slice){time, stats_quantile(values, count, BAND_TAIL), stats_median(values, count),
                                stats_quantile(values, count, 1 - BAND_TAIL)}));
}

Band places_band(const Panel *panel) {
    Band band = {0};
    Moment first = END_OF_TIME, last = 0;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        if (series->count > 0 && series->times[0] < first)
            first = series->times[0];
        if (series->count > 0 && series->times[series->count - 1] > last)
            last = series->times[series->count - 1];
    }
    Moment width = (last - first) / MOST_SLICES + 1;
    width = width > HOUR ? width : HOUR;
    for (Moment back = (last - first) / width; panel->count >= LEAST_IN_BAND && back >= 0; back--)
        add_slice(panel, last - back * width, width, &band);
    return band;
}
