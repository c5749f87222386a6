#include "server/analysis/panel.h"

#include <math.h>

#include "common/text.h"
#include "server/analysis/changes.h"
#include "server/analysis/faults.h"
#include "server/analysis/health.h"
#include "server/analysis/lasting.h"
#include "server/analysis/levels.h"
#include "server/analysis/outliers.h"
#include "server/analysis/rollout_faults.h"
#include "server/analysis/rollout_speed.h"
#include "server/analysis/stability.h"

static Standing standing_at(const Panel *panel, const Series *series, double level, size_t runs) {
    return (Standing){.level = level, .error = hypot(series->noise / sqrt((double)runs), panel->wander)};
}

static void keep_earlier(const Panel *panel, const Standing *standings, const Signals *earlier,
                         const size_t *starts, Signals *signals) {
    for (const Signal *old = earlier->items; old < earlier->items + earlier->count; old++) {
        const Series *series =
            old->method == panel->metric.method && text_equal(old->metric, panel->metric.name)
                ? panel_find(panel, old->device)
                : NULL;
        size_t index = series ? (size_t)(series - panel->series) : 0;
        if (series)
            lasting_keep(panel, series, &standings[index], old, signals, starts[index], starts[index + 1]);
    }
}

static void judge_devices(Panel *panel, Norms *norms, const Signals *earlier, Report *report,
                          Signals *signals) {
    AUTO_FREE Course *courses = array_of(Course, panel->count);
    AUTO_FREE Standing *first = array_of(Standing, panel->count), *last = array_of(Standing, panel->count);
    double spikes = 0, worst_spike = 0;
    for (size_t i = 0; i < panel->count; i++) {
        Series *series = &panel->series[i];
        courses[i] = course_trace(panel, series);
        spikes += (double)courses[i].spikes;
        worst_spike = fmax(worst_spike, courses[i].worst_spike);
        first[i] = standing_at(panel, series, courses[i].first, courses[i].first_runs);
        last[i] = standing_at(panel, series, courses[i].last, courses[i].last_runs);
        last[i].has_moved = courses[i].moves.count > 0 && fabs(courses[i].last - courses[i].first) >
                                                              course_least_dip(panel, series->noise) / 2;
    }
    if (!panel->is_part) {
        /* So that its square has no bias: one spike is no reason to expect two in a row. */
        panel->spike_rate = sqrt(spikes * fmax(0, spikes - 1)) / (double)panel->runs;
        panel->worst_spike = worst_spike;
    }
    standings_judge(panel, &norms->first, first);
    standings_judge(panel, &norms->last, last);
    AUTO_FREE size_t *starts = array_of(size_t, panel->count); /* of each series' signals */
    for (size_t i = 0; i < panel->count; i++) {
        starts[i] = signals->count;
        size_t repaired_at =
            outliers_find(panel, &panel->series[i], &courses[i], &first[i], &last[i], signals);
        changes_find(panel, &panel->series[i], &courses[i], &norms->verdicts, repaired_at, signals);
    }
    starts[panel->count] = signals->count;
    keep_earlier(panel, last, earlier, starts, signals);
    if (!panel->is_part)
        report->variance = variance_split(panel, last);
    places_judge(&report->places, panel, courses, last);
    for (size_t i = 0; i < panel->count; i++)
        course_free(&courses[i]);
}

/* Every subject is judged on the values as measured, so a driver's effect is taken out last. */
static void judge_moves(Panel *panel, Rollouts *rollouts, const size_t *expected, Verdicts *verdicts,
                        Signals *signals) {
    for (int subject = SUBJECT_COUNT - 1; subject >= SUBJECT_DRIVER; subject--) {
        AUTO_FREE Switches switches = switches_find(panel, (Subject)subject);
        if (!panel->is_part)
            verdicts_add(panel, &switches, verdicts);
        for (size_t i = 0; i < rollouts->count; i++)
            if (rollouts->items[i].subject == (Subject)subject && !metric_is_of_burn(panel->metric.name))
                rollout_check_speed(&rollouts->items[i], panel, &switches, verdicts, expected[i]);
        if (subject == SUBJECT_DRIVER)
            drivers_apply(panel, &switches, verdicts, signals);
    }
}

Report panel_analyse(Panel *panel, Norms *norms, const Signals *earlier, Rollouts *rollouts,
                     Signals *signals) {
    Report report = {.places = places_list(panel), .band = panel->is_part ? (Band){0} : places_band(panel)};
    if (!panel->is_part)
        panel->members = panel->count;
    Role role = role_of(panel->metric.name);
    AUTO_FREE size_t *expected = array_of(size_t, rollouts->count);
    size_t first_signal = signals->count;
    for (size_t i = 0; i < panel->count; i++) {
        faults_find(panel, &panel->series[i], signals);
        if (role == ROLE_CORRECTED || role == ROLE_UNCORRECTED)
            health_check_counter(panel, &panel->series[i], role, signals);
    }
    for (size_t i = 0; i < rollouts->count; i++)
        expected[i] = rollout_check_results(&rollouts->items[i], panel);
    levels_convert(panel);
    if (panel->count > 0 && role == ROLE_SPEED && (!panel->is_part || panel->peers > 0)) {
        levels_measure_noise(panel);
        judge_moves(panel, rollouts, expected, &norms->verdicts, signals);
        stability_check(panel, signals);
        judge_devices(panel, norms, earlier, &report, signals);
        for (size_t i = 0; i < rollouts->count && signals->count > first_signal; i++)
            rollout_check_later_losses(&rollouts->items[i], panel, signals->items + first_signal,
                                       signals->count - first_signal);
    }
    return report;
}

void norms_free(Norms *norms) {
    free(norms->verdicts.items);
    groups_free(&norms->first);
    groups_free(&norms->last);
}

void report_free(Report *report) {
    free(report->places.items);
    free(report->band.items);
}
