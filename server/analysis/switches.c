#include "server/analysis/switches.h"

#include <math.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/levels.h"

#define WINDOW 8        /* runs on each side: enough to average noise, too few for much else to happen */
#define LEAST_COVERED 3 /* of them, by a control */
#define MOST_CONTROLS 32
#define FEWEST_CONTROLS 8
#define CONTROLS_PER_PANEL 8000 /* many switches average each other's controls, so each needs fewer */
#define SEARCH_PER_CONTROL 16

/* The runs from `start` up to `middle` come before a moment, and those up to `end` after it. */
typedef struct {
    size_t start, middle, end;
} Sides;

static Moment moment_of(const Switch *change) {
    const Moment *times = change->series->times;
    return times[change->start] - (times[change->start] - times[change->start - 1]) / 2;
}

static size_t stint_end(const Series *series, size_t stint) {
    const Device *device = series->device;
    return stint + 1 < device->stints.count ? series_find(series, device->stints.items[stint + 1].since)
                                            : series->count;
}

/* True if the series has runs on both sides of the moment, on one driver. */
static bool stays_through(const Series *series, Moment moment, Sides *sides) {
    const Device *device = series->device;
    size_t stint = 0;
    while (stint + 1 < device->stints.count && device->stints.items[stint + 1].since <= moment)
        stint++;
    *sides = (Sides){stint ? stint_end(series, stint - 1) : 0, series_find(series, moment),
                     stint_end(series, stint)};
    return sides->start < sides->middle && sides->middle < sides->end;
}

/* The level of the run nearest to `time`; NAN if none is within reach. */
static double level_near(const Series *series, size_t start, size_t end, Moment time, Moment reach) {
    size_t run = min_u64(max_u64(series_find(series, time), start), end - 1);
    if (run > start && time - series->times[run - 1] < series->times[run] - time)
        run--;
    return llabs(series->times[run] - time) <= reach ? series->values[run] : NAN;
}

/* For each run of the switch's window, how far each control then stood from its own level before the switch.
 */
typedef struct {
    double offsets[2 * WINDOW][MOST_CONTROLS];
    size_t counts[2 * WINDOW];
} Background;

static bool add_control(Background *background, const Switch *change, Sides window, const Series *control) {
    const Moment *times = change->series->times;
    Moment reach = change->series->device->pace + times[window.middle] - moment_of(change);
    double levels[2 * WINDOW] = {0}, before[WINDOW];
    size_t befores = 0, afters = 0;
    Sides sides;
    if (!stays_through(control, moment_of(change), &sides))
        return false;
    for (size_t i = 0, run = window.start; run < window.end; i++, run++) {
        bool is_before = run < window.middle;
        levels[i] = level_near(control, is_before ? sides.start : sides.middle,
                               is_before ? sides.middle : sides.end, times[run], reach);
        if (!isnan(levels[i]) && is_before)
            before[befores++] = levels[i];
        afters += !isnan(levels[i]) && !is_before;
    }
    /* A device that moves a few hours later has not stayed. */
    if (min_u64(befores, sides.middle - sides.start) < min_u64(LEAST_COVERED, window.middle - window.start) ||
        min_u64(afters, sides.end - sides.middle) < min_u64(LEAST_COVERED, window.end - window.middle))
        return false;
    double own = levels_typical(before, befores, control->noise);
    for (size_t i = 0; i < window.end - window.start; i++)
        if (!isnan(levels[i]))
            background->offsets[i][background->counts[i]++] = levels[i] - own;
    return true;
}

/* The typical level of some runs of the window, less the background. `count` is of those that have one. */
static double corrected(const Background *background, const Series *series, Sides window, size_t start,
                        size_t end, size_t *count) {
    double levels[WINDOW];
    *count = 0;
    for (size_t run = start, i = start - window.start; run < end; run++, i++)
        if (background->counts[i] > 0)
            levels[(*count)++] =
                series->values[run] - stats_median(background->offsets[i], background->counts[i]);
    return levels_typical(levels, *count, series->noise);
}

static void measure(Switch *change, const Panel *panel, size_t earliest, size_t wanted) {
    const Series *series = change->series;
    Sides window = {change->start - min_u64(WINDOW, change->start - earliest), change->start,
                    min_u64(change->start + WINDOW, change->end)};
    size_t befores = window.middle - window.start, afters = window.end - window.middle;
    change->before = levels_typical(series->values + window.start, befores, series->noise);
    change->after = levels_typical(series->values + window.middle, afters, series->noise);
    change->effect = change->after - change->before;

    /* A prime stride visits every series, and spreads the first few over the whole cohort. */
    Background background = {0};
    size_t place = (size_t)(series - panel->series), stride = panel->count % 7919 ? 7919 : 1;
    for (size_t i = 1; i < min_u64(panel->count, SEARCH_PER_CONTROL * wanted) && change->controls < wanted;
         i++)
        change->controls +=
            add_control(&background, change, window, &panel->series[(place + i * stride) % panel->count]);
    if (change->controls > 0)
        change->effect = corrected(&background, series, window, window.middle, window.end, &afters) -
                         corrected(&background, series, window, window.start, window.middle, &befores);
    change->error =
        hypot(series->noise * sqrt(1 / (double)befores + 1 / (double)afters), M_SQRT2 * panel->wander);
}

static void find_in_series(Series *series, const Panel *panel, size_t wanted, Switches *switches) {
    const char *previous = "";
    size_t earliest = 0, start = 0;
    for (size_t stint = 0; stint < series->device->stints.count; stint++) {
        const char *driver = series->device->stints.items[stint].driver;
        size_t end = stint_end(series, stint);
        if (end == start)
            continue;
        if (*previous && *driver && !text_equal(previous, driver)) {
            Switch change = {.series = series, .from = previous, .to = driver, .start = start, .end = end};
            measure(&change, panel, earliest, wanted);
            list_add(switches, change);
        }
        previous = driver;
        earliest = start;
        start = end;
    }
}

Switches switches_find(Panel *panel) {
    Switches switches = {0};
    size_t expected = 1;
    for (size_t i = 0; i < panel->count; i++)
        expected += panel->series[i].device->stints.count - 1;
    size_t wanted = min_u64(MOST_CONTROLS, max_u64(FEWEST_CONTROLS, CONTROLS_PER_PANEL / expected));
    for (size_t i = 0; i < panel->count; i++)
        find_in_series(&panel->series[i], panel, wanted, &switches);
    return switches;
}

size_t switches_count_stayers(const Panel *panel, const Switch *switches, size_t count) {
    size_t stayers = 0;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        bool stayed = false;
        Sides sides;
        for (size_t i = 0; i < count && !stayed; i += 1 + count / MOST_CONTROLS)
            stayed = switches[i].controls > 0 && stays_through(series, moment_of(&switches[i]), &sides);
        stayers += stayed;
    }
    return stayers;
}
