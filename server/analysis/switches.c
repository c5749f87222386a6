#include "server/analysis/switches.h"

#include <math.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/analysis/course.h"
#include "server/analysis/levels.h"

#define WINDOW SWITCH_WINDOW
#define LEAST_APART 2 /* runs; changes of two subjects that are closer cannot be told apart */
#define AGREEING_SIGMAS 4
#define LEAST_COVERED 3 /* of a side's runs, by a control */
#define SLIDE_SIGMAS 3
#define MOST_CONTROLS 32
#define FEWEST_CONTROLS 8
#define CONTROLS_PER_PANEL 8000 /* many switches average each other's controls, so each needs fewer */
#define SEARCH_PER_CONTROL 16
#define SETS_OF_CONTROLS                                                                                     \
    512 /* in a larger cohort, neighbours share theirs, which are then in the CPU's cache */

/* The runs from `start` up to `middle` come before a moment, and those up to `end` after it. */
typedef struct {
    size_t start, middle, end;
} Sides;

static Moment moment_of(const Switch *change) {
    const Moment *times = change->series->times;
    return times[change->start] - (times[change->start] - times[change->start - 1]) / 2;
}

static size_t period_end(const Series *series, Subject subject, size_t period) {
    const VersionPeriods *versions = &series->device->versions[subject];
    return period + 1 < versions->count ? series_find(series, versions->items[period + 1].since)
                                        : series->count;
}

/* The series' runs on the version that it had at the moment. */
static Sides sides_of(const Series *series, Subject subject, Moment moment) {
    const VersionPeriods *versions = &series->device->versions[subject];
    size_t period = 0;
    while (period + 1 < versions->count && versions->items[period + 1].since <= moment)
        period++;
    return (Sides){period ? period_end(series, subject, period - 1) : 0, series_find(series, moment),
                   period_end(series, subject, period)};
}

static bool has_both(Sides sides) {
    return sides.start < sides.middle && sides.middle < sides.end;
}

/* True if the series has runs on both sides of the switch, and kept its version through it. It must also have
 * kept all that the switch's own device kept. */
static bool stays_through(const Series *series, const Switch *change, Sides *sides) {
    Moment moment = moment_of(change);
    *sides = sides_of(series, change->subject, moment);
    for (Subject other = SUBJECT_DRIVER; other < SUBJECT_COUNT && has_both(*sides); other++) {
        if (other == change->subject || series->device->versions[other].count < 2 ||
            !has_both(sides_of(change->series, other, moment)))
            continue;
        Sides kept = sides_of(series, other, moment);
        *sides = (Sides){max_u64(sides->start, kept.start), sides->middle, min_u64(sides->end, kept.end)};
    }
    return has_both(*sides);
}

/* The level of the run nearest to `time`; NAN if none is within reach. `next` follows the rising times. */
static double level_near(const Series *series, size_t start, size_t end, Moment time, Moment reach,
                         size_t *next) {
    while (*next < series->count && series->times[*next] < time)
        ++*next;
    size_t run = min_u64(max_u64(*next, start), end - 1);
    if (run > start && time - series->times[run - 1] < series->times[run] - time)
        run--;
    return llabs(series->times[run] - time) <= reach ? series->values[run] : NAN;
}

/* For each run of the switch's window, how far each control then stood from its level before the switch. */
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
    if (!stays_through(control, change, &sides))
        return false;
    size_t next = series_find(control, times[window.start]);
    for (size_t i = 0, run = window.start; run < window.end; i++, run++) {
        bool is_before = run < window.middle;
        levels[i] = level_near(control, is_before ? sides.start : sides.middle,
                               is_before ? sides.middle : sides.end, times[run], reach, &next);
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

/* The levels of some runs of the window, less the background. Gives how many have one. */
static size_t correct(const Background *background, const Switch *change, Sides window, size_t start,
                      size_t end, double levels[WINDOW]) {
    size_t count = 0;
    for (size_t run = start, i = start - window.start; run < end; run++, i++)
        if (change->controls == 0 || background->counts[i] > 0)
            levels[count++] =
                change->series->values[run] -
                (change->controls ? stats_median(background->offsets[i], background->counts[i]) : 0);
    return count;
}

/* The first run of a step that came shortly before the switch; the window's start if there was none. Each run
 * since must stand apart from the earlier level, and no earlier run may be like them. */
static size_t since_last_step(const Panel *panel, const Series *series, Sides window) {
    double least = course_least_step(panel, series->noise, WINDOW, WINDOW);
    if (fabs(series->values[window.middle - 1] - series->values[window.start]) < least / 2)
        return window.start;
    for (size_t step = window.start + LEAST_APART; step + LEAST_APART <= window.middle; step++) {
        size_t earlier = step - window.start, later = window.middle - step;
        double from = levels_typical(series->values + window.start, earlier, series->noise);
        double to = levels_typical(series->values + step, later, series->noise);
        bool is_step = fabs(to - from) >= course_least_step(panel, series->noise, earlier, later);
        for (size_t run = window.start; is_step && run < window.middle; run++) {
            double distance = fabs(series->values[run] - to);
            is_step = run < step ? distance > fabs(to - from) / 2
                                 : distance < fmin(fabs(to - from) / 2, AGREEING_SIGMAS * series->noise);
        }
        if (is_step)
            return step;
    }
    return window.start;
}

/* It ends where another subject changes, unless that is too close to leave any runs. */
static Sides window_of(const Switch *change, const Panel *panel, size_t earliest) {
    Sides window = {change->start - min_u64(WINDOW, change->start - earliest), change->start,
                    min_u64(change->start + WINDOW, change->end)};
    for (Subject other = SUBJECT_DRIVER; other < SUBJECT_COUNT; other++) {
        size_t start = sides_of(change->series, other, change->series->times[change->start - 1]).start;
        size_t end = sides_of(change->series, other, change->series->times[change->start]).end;
        if (start + LEAST_APART <= window.middle)
            window.start = max_u64(window.start, start);
        if (end >= window.middle + LEAST_APART)
            window.end = min_u64(window.end, end);
    }
    window.start = since_last_step(panel, change->series, window);
    return window;
}

/* Whether the device was already sliding, at a rate that explains half of the effect. The last runs are taken
 * in three parts, so that one step is no slide. What the controls lost is already out of the effect. */
static bool was_sliding(const Switch *change) {
    double noise = change->series->noise, apart = (double)(change->runs_before + change->runs_after) / 2;
    double shared_loss = fmax(0, change->effect - (change->after - change->before));
    for (size_t part = 2; part <= WINDOW / 2 && 3 * part <= change->start; part++) {
        const double *levels = change->series->values + change->start - 3 * part;
        double first = levels_typical(levels, part, noise),
               middle = levels_typical(levels + part, part, noise);
        double fall = first - levels_typical(levels + 2 * part, part, noise);
        if (fall > SLIDE_SIGMAS * noise * sqrt(2 / (double)part) &&
            fabs(first - middle - fall / 2) < fall / 4 &&
            fall / (2 * (double)part) * apart - shared_loss > -change->effect / 2)
            return true;
    }
    return false;
}

static void compare(Switch *change, const Panel *panel, const double *before, const double *after) {
    double noise = change->series->noise, normal = levels_typical(before, change->runs_before, noise);
    change->effect = levels_typical(after, change->runs_after, noise) - normal;
    change->error = hypot(noise * sqrt(1 / (double)change->runs_before + 1 / (double)change->runs_after),
                          M_SQRT2 * panel->wander);
    double halfway = normal + change->effect / 2, last = before[change->runs_before - 1];
    bool began_before = last < halfway && last < normal + change->effect + AGREEING_SIGMAS * noise &&
                        last > normal + change->effect - AGREEING_SIGMAS * noise;
    bool begins_here = change->effect < -noise && after[0] < halfway && !began_before && !was_sliding(change);
    double least_dip = course_least_dip(panel, noise);
    for (size_t i = 0; i < change->runs_after; i++) {
        bool is_dip = after[i] < normal - least_dip;
        change->dips += is_dip;
        change->dips_at_end = is_dip ? change->dips_at_end + 1 : 0;
        change->slow_runs += begins_here && after[i] < halfway;
    }
}

static void measure(Switch *change, const Panel *panel, size_t earliest, size_t wanted) {
    const Series *series = change->series;
    Sides window = window_of(change, panel, earliest);
    change->before =
        levels_typical(series->values + window.start, window.middle - window.start, series->noise);
    change->after = levels_typical(series->values + window.middle, window.end - window.middle, series->noise);

    /* A prime stride visits every series, and spreads the first few over the whole cohort. */
    Background background = {0};
    size_t place = (size_t)(series - panel->series), stride = panel->count % 7919 ? 7919 : 1;
    place -= place % (1 + panel->count / SETS_OF_CONTROLS);
    for (size_t i = 1; i < min_u64(panel->count, SEARCH_PER_CONTROL * wanted) && change->controls < wanted;
         i++)
        change->controls +=
            add_control(&background, change, window, &panel->series[(place + i * stride) % panel->count]);
    double before[WINDOW] = {0}, after[WINDOW] = {0};
    change->runs_before = correct(&background, change, window, window.start, window.middle, before);
    change->runs_after = correct(&background, change, window, window.middle, window.end, after);
    compare(change, panel, before, after);
}

static void find_in_series(Series *series, Subject subject, const Panel *panel, size_t wanted,
                           Switches *switches) {
    const VersionPeriods *versions = &series->device->versions[subject];
    const char *previous = "";
    size_t earliest = 0, start = 0;
    for (size_t period = 0; period < versions->count; period++) {
        const char *version = versions->items[period].version;
        size_t end = period_end(series, subject, period);
        if (end == start)
            continue;
        if (*previous && *version && !text_equal(previous, version)) {
            Switch change = {series, subject, previous, version, .start = start, .end = end};
            measure(&change, panel, earliest, wanted);
            list_add(switches, change);
        }
        previous = version;
        earliest = start;
        start = end;
    }
}

Switches switches_find(Panel *panel, Subject subject) {
    Switches switches = {0};
    size_t expected = 1;
    for (size_t i = 0; i < panel->count; i++)
        expected += max_u64(panel->series[i].device->versions[subject].count, 1) - 1;
    size_t wanted =
        panel->is_part ? 0 : min_u64(MOST_CONTROLS, max_u64(FEWEST_CONTROLS, CONTROLS_PER_PANEL / expected));
    for (size_t i = 0; i < panel->count; i++)
        find_in_series(&panel->series[i], subject, panel, wanted, &switches);
    return switches;
}

size_t switches_count_stayers(const Panel *panel, const Switch *switches, size_t count) {
    size_t stayers = 0;
    for (const Series *series = panel->series; series < panel->series + panel->count; series++) {
        bool stayed = false;
        Sides sides;
        for (size_t i = 0; i < count && !stayed; i += 1 + count / MOST_CONTROLS)
            stayed = switches[i].controls > 0 && stays_through(series, &switches[i], &sides);
        stayers += stayed;
    }
    return stayers;
}
