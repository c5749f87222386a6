#include "server/analysis/cohort_analysis.h"

#include <math.h>

#include "server/analysis/health.h"
#include "server/analysis/lasting.h"
#include "server/analysis/rollout_faults.h"

#define LEAST_GAIN 0.015
#define RUNS_TO_JUDGE_ALONE 3

CohortAnalysis cohort_analysis_begin(const Device *devices, size_t count, size_t cohort,
                                     const Signals *earlier, const CohortNorms *given) {
    CohortAnalysis analysis = {.is_part = given};
    for (const Device *device = devices; device < devices + count; device++)
        if (device->cohort == cohort)
            list_add(&analysis.devices, device);
    analysis.norms = given ? *given : (CohortNorms){.usual_nvlinks = health_usual_nvlinks(&analysis.devices)};
    health_check(&analysis.devices, analysis.norms.usual_nvlinks, &analysis.signals);
    for (const Signal *signal = earlier->items; signal < earlier->items + earlier->count; signal++)
        if (signal->device->cohort == cohort && lasting_applies(signal))
            list_add(&analysis.earlier, *signal);
    if (!given)
        analysis.rollouts = rollouts_list(&analysis.devices);
    analysis.coverage = array_of(Coverage, analysis.devices.count);
    return analysis;
}

/* Places are in the order of the devices. One without an error is of a metric that is not judged. */
static void cover(CohortAnalysis *analysis, const Panel *panel, const Places *places) {
    size_t index = 0;
    for (const Place *place = places->items; place < places->items + places->count; place++) {
        while (analysis->devices.items[index]->id != place->device_id)
            index++;
        Coverage *coverage = &analysis->coverage[index];
        const Series *series = panel_find(panel, analysis->devices.items[index]);
        bool is_judged = !isnan(place->distance) || (series && series->count >= RUNS_TO_JUDGE_ALONE);
        if (!isnan(place->error) && is_judged && place->time > coverage->judged_at[panel->area])
            coverage->judged_at[panel->area] = place->time;
        coverage->is_faster[panel->area] |=
            place->distance > 0.5 && place_change(place, panel->metric.lower_is_better) >= LEAST_GAIN;
    }
}

Report cohort_analysis_add(CohortAnalysis *analysis, Panel *panel, Norms *norms) {
    panel->is_part = analysis->is_part;
    Report report = panel_analyse(panel, norms, &analysis->earlier, &analysis->rollouts, &analysis->signals);
    cover(analysis, panel, &report.places);
    return report;
}

void cohort_analysis_finish(CohortAnalysis *analysis, const Signals *absences) {
    crosscheck_signals(&analysis->devices, analysis->coverage, analysis->is_part, &analysis->norms.design,
                       &analysis->signals);
    for (size_t i = 0; i < analysis->rollouts.count; i++)
        rollout_check_devices(&analysis->rollouts.items[i], &analysis->devices, &analysis->signals, absences);
}

void cohort_analysis_free(CohortAnalysis *analysis) {
    free(analysis->devices.items);
    design_free(&analysis->norms.design);
    rollouts_free(&analysis->rollouts);
    free(analysis->earlier.items);
    free(analysis->signals.items);
    free(analysis->coverage);
}
