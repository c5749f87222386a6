#include "server/refresh/family.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/documents/signing.h"
#include "server/analysis/cohort_analysis.h"
#include "server/analysis/decision.h"
#include "server/analysis/levels.h"
#include "server/store/copy.h"
#include "server/store/packing.h"

typedef struct {
    char text[12];
} CohortId;

typedef struct {
    Transaction *transaction;
    const StoredFleet *fleet;
    size_t first_cohort;
    LIST_OF(CohortAnalysis) analyses;                         /* of the cohorts from the first on */
    Buffer cohorts, variances, verdicts, standings, rollouts; /* rows to store */
} Family;

/* Memory sizes move a little with the driver, so a cohort is named by its rank among those that differ only
 * so. */
static CohortId cohort_id(const StoredFleet *fleet, size_t index) {
    const Cohort *cohort = &fleet->cohorts.items[index], *first = cohort;
    while (first > fleet->cohorts.items && first[-1].compute_units == cohort->compute_units &&
           text_equal(first[-1].model, cohort->model) && text_equal(first[-1].platform, cohort->platform))
        first--;
    AUTO_FREE char *seed = text_format("%zu %s%s %lld %td", strlen(cohort->model), cohort->model,
                                       cohort->platform, (long long)cohort->compute_units, cohort - first);
    CohortId id;
    snprintf(id.text, sizeof id.text, "c%.10s", digest_of(seed, strlen(seed)).hex);
    return id;
}

static void add_cohort(Family *family, size_t index, const Signals *earlier, json_t *assignments) {
    const StoredFleet *fleet = family->fleet;
    const Cohort *cohort = &fleet->cohorts.items[index];
    CohortId id = cohort_id(fleet, index);
    copy_text(&family->cohorts, id.text);
    copy_text(&family->cohorts, cohort->model);
    copy_text(&family->cohorts, cohort->platform);
    copy_unless_zero(&family->cohorts, cohort->compute_units);
    copy_unless_zero(&family->cohorts, cohort->memory_bytes);
    copy_integer(&family->cohorts, (int64_t)cohort->devices);
    copy_end_row(&family->cohorts);
    CohortAnalysis analysis = cohort_analysis_begin(fleet->devices, fleet->count, index, earlier);
    family->first_cohort = index - family->analyses.count;
    list_add(&family->analyses, analysis);
    for (size_t i = 0; i < analysis.devices.count; i++) {
        const Device *device = analysis.devices.items[i];
        if (!text_equal(stored_fleet_cohort(fleet, device), id.text))
            json_array_append_new(assignments, json_pack("[IIs]", (json_int_t)device->host_id,
                                                         (json_int_t)device->id, id.text));
    }
}

static void add_variance(Buffer *rows, const Variance *variance) {
    AUTO(json_t) *noisiest = json_array();
    for (size_t i = 0; i < NOISIEST_KEPT && variance->noisiest[i]; i++) {
        const Device *device = variance->noisiest[i];
        json_array_append_new(noisiest, json_pack("{sI ss ss sf}", "device_id", (json_int_t)device->id,
                                                  "host", device->host, "uid", device->uid, "spread",
                                                  round(1e5 * variance->noises[i]) / 1e5));
    }
    copy_integer(rows, (int64_t)variance->devices);
    copy_integer(rows, (int64_t)variance->hosts);
    copy_integer(rows, (int64_t)variance->runs);
    copy_number(rows, variance->typical);
    for (size_t part = 0; part < PART_COUNT; part++)
        copy_number(rows, variance->parts[part]);
    copy_number(rows, -expm1(-variance->least_dip));
    copy_number(rows, -expm1(-variance->least_step));
    copy_number(rows, -expm1(-variance->least_outlier));
    copy_json(rows, noisiest);
    copy_integer(rows, (int64_t)variance->outliers);
    copy_integer(rows, (int64_t)variance->outlier_hosts);
    copy_integer(rows, (int64_t)variance->failed);
    copy_number(rows, variance->all_between_devices);
    copy_number(rows, variance->all_between_hosts);
    copy_end_row(rows);
}

static void add_verdict(Buffer *rows, const Metric *metric, const Verdict *verdict) {
    copy_text(rows, verdict->from);
    copy_text(rows, verdict->to);
    copy_text(rows, JUDGEMENT_NAMES[verdict->judgement]);
    copy_number(rows, expm1(verdict->effect));
    copy_number(rows, expm1(verdict->effect - verdict->margin));
    copy_number(rows, expm1(verdict->effect + verdict->margin));
    copy_number(rows, expm1(verdict->uncorrected));
    copy_number(rows, level_to_value(metric, verdict->before));
    copy_integer(rows, (int64_t)verdict->moved);
    copy_integer(rows, (int64_t)verdict->hosts);
    copy_integer(rows, (int64_t)verdict->stayed);
    copy_time(rows, verdict->since);
    copy_text(rows, SUBJECT_NAMES[verdict->subject]);
    copy_end_row(rows);
}

static void add_rollout(Buffer *rows, Rollout *rollout, const Rollouts *all) {
    Decision decision = decision_make(rollout, all);
    copy_text(rows, SUBJECT_NAMES[rollout->subject]);
    copy_text(rows, rollout->from);
    copy_text(rows, rollout->to);
    copy_text(rows, DECISION_NAMES[decision.kind]);
    copy_integer(rows, decision.is_rollback);
    copy_integer(rows, rollout->is_recent);
    copy_integer(rows, (int64_t)rollout->devices);
    copy_integer(rows, (int64_t)rollout->hosts);
    copy_time(rows, rollout->since);
    copy_integer(rows, (int64_t)decision.needs_devices);
    copy_integer(rows, (int64_t)decision.needs_runs);
    copy_text(rows, decision.advice);
    copy_json(rows, decision.reasons);
    copy_end_row(rows);
    decision_free(&decision);
}

static void add_standings(Buffer *rows, const Panel *panel, const Report *report) {
    AUTO(Buffer) packed = {0}, noises = {0};
    AUTO(json_t) *band = json_array();
    for (size_t i = 0; i < report->places.count; i++)
        packing_add_place(&packed, &noises, &report->places.items[i]);
    for (size_t i = 0; i < report->band.count; i++) {
        const Slice *slice = &report->band.items[i];
        json_array_append_new(band, json_pack("[sfff]", clock_format(slice->time).text, slice->low,
                                              slice->median, slice->high));
    }
    copy_integer(rows, (int64_t)report->places.count);
    copy_text(rows, panel->noise > 0 ? "true" : "false");
    copy_bytes(rows, &packed);
    copy_json(rows, band);
    copy_bytes(rows, &noises);
    copy_end_row(rows);
}

static void analyse_panel(Family *family, Panel *panel, const char *measure) {
    size_t cohort = panel->series->device->cohort;
    CohortId id = cohort_id(family->fleet, cohort);
    Report report = cohort_analysis_add(&family->analyses.items[cohort - family->first_cohort], panel);
    if (report.variance.devices > 0) {
        buffer_format(&family->variances, "%s\t%s\t", id.text, measure);
        add_variance(&family->variances, &report.variance);
    }
    for (size_t i = 0; i < report.verdicts.count; i++) {
        buffer_format(&family->verdicts, "%s\t%s\t", id.text, measure);
        add_verdict(&family->verdicts, &panel->metric, &report.verdicts.items[i]);
    }
    buffer_format(&family->standings, "%s\t%s\t", id.text, measure);
    add_standings(&family->standings, panel, &report);
    report_free(&report);
}

/* The one that most agents name. */
static Area area_of(const Histories *histories, const char *metric) {
    Area named = AREA_OTHER;
    for (Area area = AREA_OTHER; area < AREA_COUNT; area++)
        named = histories->areas[area] > histories->areas[named] ? area : named;
    return histories->areas[named] > 0 ? named : area_guess(metric);
}

/* `blank` is a panel without its series. */
static bool analyse_measure(Family *family, const char *measure, Panel blank, Error *error) {
    AUTO(Histories) histories = {0};
    bool ok = stored_fleet_load_histories(family->transaction, family->fleet, measure, &histories, error);
    blank.area = area_of(&histories, blank.metric.name);
    for (size_t start = 0, end = 0; start < histories.count; start = end) {
        while (end < histories.count &&
               histories.series[end].device->cohort == histories.series[start].device->cohort)
            end++;
        Panel panel = blank;
        panel.series = histories.series + start;
        panel.count = end - start;
        analyse_panel(family, &panel, measure);
    }
    return ok;
}

static void finish_cohort(Family *family, size_t index, Detected *detected) {
    CohortAnalysis *analysis = &family->analyses.items[index];
    CohortId id = cohort_id(family->fleet, family->first_cohort + index);
    cohort_analysis_finish(analysis, &detected->of_hosts);
    for (size_t i = 0; i < analysis->rollouts.count; i++) {
        copy_text(&family->rollouts, id.text);
        add_rollout(&family->rollouts, &analysis->rollouts.items[i], &analysis->rollouts);
    }
    for (size_t i = 0; i < analysis->signals.count; i++)
        list_add(&detected->of_cohorts, analysis->signals.items[i]);
    cohort_analysis_free(analysis);
}

static const char *keep(json_t *names, const char *text) {
    json_t *name = json_string(text);
    json_array_append_new(names, name);
    return json_string_value(name);
}

bool family_analyse(Transaction *transaction, const StoredFleet *fleet, const char *model,
                    const char *platform, Detected *detected, Error *error) {
    Family family = {.transaction = transaction, .fleet = fleet};
    AUTO(json_t) *assignments = json_array();
    for (size_t i = 0; i < fleet->cohorts.count; i++)
        if (text_equal(fleet->cohorts.items[i].model, model) &&
            text_equal(fleet->cohorts.items[i].platform, platform))
            add_cohort(&family, i, &detected->earlier, assignments);
    AUTO(Rows) *measures =
        transaction_query(transaction, "load_measures", PARAMETERS(model, platform), error);
    bool ok = measures;
    for (size_t row = 0; ok && row < rows_count(measures); row++) {
        Metric metric = {keep(detected->names, rows_text(measures, row, 1)),
                         keep(detected->names, rows_text(measures, row, 3)),
                         (int)rows_integer(measures, row, 2), rows_true(measures, row, 4)};
        Panel blank = {metric, .pinned_value = fmax(0, rows_number(measures, row, 5)),
                       .pinned_tolerance = fmax(0, rows_number(measures, row, 6))};
        ok = analyse_measure(&family, rows_text(measures, row, 0), blank, error);
    }
    for (size_t i = 0; i < family.analyses.count; i++)
        finish_cohort(&family, i, detected);
    AUTO_FREE char *assigned = allocated(json_dumps(assignments, JSON_COMPACT));
    ok = ok && transaction_execute(transaction, "forget_cohorts", PARAMETERS(model, platform), error) &&
         transaction_execute(transaction, "assign_cohorts", PARAMETERS(assigned), error) &&
         transaction_copy(transaction, "copy_cohorts", &family.cohorts, error) &&
         transaction_copy(transaction, "copy_variances", &family.variances, error) &&
         transaction_copy(transaction, "copy_verdicts", &family.verdicts, error) &&
         transaction_copy(transaction, "copy_rollouts", &family.rollouts, error) &&
         transaction_copy(transaction, "copy_standings", &family.standings, error);
    buffer_free(&family.cohorts);
    buffer_free(&family.variances);
    buffer_free(&family.verdicts);
    buffer_free(&family.standings);
    buffer_free(&family.rollouts);
    free(family.analyses.items);
    return ok;
}
