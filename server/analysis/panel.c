#include "server/analysis/panel.h"

#include <math.h>

#include "server/analysis/areas.h"
#include "server/analysis/changes.h"
#include "server/analysis/faults.h"
#include "server/analysis/levels.h"
#include "server/analysis/outliers.h"
#include "server/analysis/stability.h"

static Standing standing_at(const Panel *panel, const Series *series, size_t run, double level, size_t runs) {
    return (Standing){.driver = device_driver_at(series->device, series->times[run]),
                      .level = level,
                      .error = hypot(series->noise / sqrt((double)runs), panel->wander)};
}

static void judge_devices(Panel *panel, Report *report, Signals *signals) {
    Course *courses = array_of(Course, panel->count);
    Standing *first = array_of(Standing, panel->count), *last = array_of(Standing, panel->count);
    double spikes = 0;
    for (size_t i = 0; i < panel->count; i++) {
        Series *series = &panel->series[i];
        courses[i] = course_trace(panel, series);
        spikes += (double)courses[i].spikes;
        first[i] = standing_at(panel, series, 0, courses[i].first, courses[i].first_runs);
        last[i] = standing_at(panel, series, series->count - 1, courses[i].last + series->driver_offset,
                              courses[i].last_runs);
    }
    /* So that its square has no bias: one spike is no reason to expect two in a row. */
    panel->spike_rate = sqrt(spikes * fmax(0, spikes - 1)) / (double)panel->runs;
    standings_judge(panel, first);
    standings_judge(panel, last);
    for (size_t i = 0; i < panel->count; i++) {
        size_t repaired_at =
            outliers_find(panel, &panel->series[i], &courses[i], &first[i], &last[i], signals);
        changes_find(panel, &panel->series[i], &courses[i], &report->verdicts, repaired_at, signals);
    }
    report->variance = variance_split(panel, last);
    places_judge(&report->places, panel, courses, last);
    for (size_t i = 0; i < panel->count; i++)
        course_free(&courses[i]);
    free(last);
    free(first);
    free(courses);
}

Report panel_analyse(Panel *panel, Signals *signals) {
    Report report = {.places = places_list(panel), .band = places_band(panel)};
    Area area = area_of(panel->metric.name);
    for (size_t i = 0; i < panel->count; i++)
        faults_in_results(panel, &panel->series[i], area == AREA_ERRORS, signals);
    levels_convert(panel);
    if (panel->count == 0 || area == AREA_ERRORS || area == AREA_NO_SPEED)
        return report;
    levels_measure_noise(panel);
    report.verdicts = drivers_judge(panel, signals);
    stability_check(panel, signals);
    judge_devices(panel, &report, signals);
    return report;
}

void report_free(Report *report) {
    free(report->verdicts.items);
    free(report->places.items);
    free(report->band.items);
}
