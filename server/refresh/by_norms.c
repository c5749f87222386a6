#include "server/refresh/by_norms.h"

#include "server/refresh/norms.h"
#include "server/refresh/records.h"

typedef struct {
    const Judged *judged;
    LIST_OF(CohortAnalysis) analyses;
} Work;

static json_t *find_norms(const Judged *judged, const Device *device, const char *measure) {
    AUTO_FREE char *key = text_format("%s %s", device->cohort_id, measure);
    return json_object_get(judged->norms, key);
}

static void judge_panel(Panel *panel, const char *measure, void *context) {
    const Work *work = context;
    AUTO(Norms) norms = {0};
    norms_decode(find_norms(work->judged, panel->series->device, measure), panel, &norms);
    Report report = cohort_analysis_add(&work->analyses.items[panel->series->device->cohort], panel, &norms);
    report_free(&report);
}

bool by_norms_judge(Transaction *transaction, PanelScope scope, Judged *judged, Error *error) {
    const StoredFleet *fleet = &judged->fleet;
    AUTO(Rows) *rows =
        transaction_query(transaction, "load_norms_of_cohorts", PARAMETERS(scope.scope.hosts), error);
    if (!rows || !stored_fleet_load(transaction, scope.scope, true, &judged->fleet, error) ||
        !records_load_lasting(transaction, fleet, scope.scope.hosts, &judged->earlier, error))
        return false;
    judged->norms = json_object();
    for (size_t row = 0; row < rows_count(rows); row++)
        json_object_set_new(judged->norms, rows_text(rows, row, 0),
                            json_loads(rows_text(rows, row, 1), 0, NULL));
    Work work = {.judged = judged};
    /* Cohorts are numbered in the order of their first devices. */
    for (const Device *device = fleet->devices; device < fleet->devices + fleet->count; device++) {
        if (device->cohort < work.analyses.count)
            continue;
        CohortNorms norms = norms_decode_cohort(find_norms(judged, device, "0"));
        list_add(&work.analyses, cohort_analysis_begin(fleet->devices, fleet->count, device->cohort,
                                                       &judged->earlier, &norms));
    }
    bool ok = stored_panels_visit(transaction, fleet, scope, judge_panel, &work, error);
    for (size_t i = 0; i < work.analyses.count; i++) {
        CohortAnalysis *analysis = &work.analyses.items[i];
        cohort_analysis_finish(analysis, &(Signals){0});
        for (size_t j = 0; j < analysis->signals.count; j++)
            list_add(&judged->signals, analysis->signals.items[j]);
        cohort_analysis_free(analysis);
    }
    free(work.analyses.items);
    return ok;
}

void judged_free(Judged *judged) {
    stored_fleet_free(&judged->fleet);
    free(judged->earlier.items);
    free(judged->signals.items);
    json_decref(judged->norms);
}
