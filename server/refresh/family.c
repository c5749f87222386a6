#include "server/refresh/family.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/documents/signing.h"
#include "server/analysis/cohort_analysis.h"
#include "server/analysis/decision.h"
#include "server/analysis/levels.h"
#include "server/refresh/norms.h"
#include "server/refresh/stored_panels.h"
#include "server/store/copy.h"
#include "server/store/packing.h"

/* What else costs as much as so many results. */
#define SIZE_OF_DEVICE 40
#define SIZE_OF_VERDICT 100
#define SIZE_OF_PANEL 500
#define SIZE_OF_MODEL 20000

typedef struct {
    char text[12];
} CohortId;

typedef struct {
    CohortId id;
    CohortAnalysis analysis;
} Reviewed;

typedef struct {
    Family *family;
    size_t first_cohort;
    LIST_OF(Reviewed) cohorts; /* of the cohorts from the first on */
} Work;

/* Memory sizes move a little with the driver, so a cohort is named by its rank among those that differ only
 * so. */
static CohortId cohort_id(const Cohorts *cohorts, size_t index) {
    const Cohort *cohort = &cohorts->items[index], *first = cohort;
    while (first > cohorts->items && first[-1].compute_units == cohort->compute_units &&
           text_equal(first[-1].model, cohort->model) && text_equal(first[-1].platform, cohort->platform))
        first--;
    AUTO_FREE char *seed = text_format("%zu %s%s %lld %td", strlen(cohort->model), cohort->model,
                                       cohort->platform, (long long)cohort->compute_units, cohort - first);
    CohortId id;
    snprintf(id.text, sizeof id.text, "c%.10s", digest_of(seed, strlen(seed)).hex);
    return id;
}

static void add_cohort(Work *work, const Snapshot *snapshot, size_t index) {
    Family *family = work->family;
    Buffer *rows = &family->rows[TABLE_COHORTS];
    const Cohort *cohort = &snapshot->cohorts.items[index];
    Reviewed reviewed = {cohort_id(&snapshot->cohorts, index),
                         cohort_analysis_begin(snapshot->fleet.devices, snapshot->fleet.count, index,
                                               family->is_afresh ? &(Signals){0} : &snapshot->earlier, NULL)};
    copy_text(rows, reviewed.id.text);
    copy_text(rows, cohort->model);
    copy_text(rows, cohort->platform);
    copy_unless_zero(rows, cohort->compute_units);
    copy_unless_zero(rows, cohort->memory_bytes);
    copy_integer(rows, (int64_t)cohort->devices);
    copy_end_row(rows);
    work->first_cohort = index - work->cohorts.count;
    list_add(&work->cohorts, reviewed);
    family->size += SIZE_OF_DEVICE * cohort->devices;
    json_t *moved = json_array();
    for (size_t i = 0; i < reviewed.analysis.devices.count; i++)
        if (!text_equal(reviewed.analysis.devices.items[i]->cohort_id, reviewed.id.text))
            json_array_append_new(moved, json_integer(reviewed.analysis.devices.items[i]->id));
    json_object_set_new(family->assignments, reviewed.id.text, moved);
}

/* Takes over `norms`, which keep every digit. */
static void add_norms(Buffer *rows, json_t *norms) {
    AUTO_FREE char *text = allocated(json_dumps(norms, JSON_COMPACT));
    copy_text(rows, text);
    copy_end_row(rows);
    json_decref(norms);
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

static Buffer *begin_row(Family *family, Table table, const Reviewed *reviewed, const char *measure) {
    buffer_format(&family->rows[table], "%s\t%s\t", reviewed->id.text, measure);
    return &family->rows[table];
}

static void analyse_panel(Panel *panel, const char *measure, void *context) {
    const Work *work = context;
    Family *family = work->family;
    Reviewed *reviewed = &work->cohorts.items[panel->series->device->cohort - work->first_cohort];
    AUTO(Norms) norms = {0};
    family->size += SIZE_OF_PANEL;
    for (size_t i = 0; i < panel->count; i++)
        family->size += panel->series[i].count;
    Report report = cohort_analysis_add(&reviewed->analysis, panel, &norms);
    family->size += SIZE_OF_VERDICT * norms.verdicts.count;
    add_norms(begin_row(family, TABLE_NORMS, reviewed, measure), norms_encode(panel, &norms));
    if (report.variance.devices > 0)
        add_variance(begin_row(family, TABLE_VARIANCES, reviewed, measure), &report.variance);
    for (size_t i = 0; i < norms.verdicts.count; i++)
        add_verdict(begin_row(family, TABLE_VERDICTS, reviewed, measure), &panel->metric,
                    &norms.verdicts.items[i]);
    add_standings(begin_row(family, TABLE_STANDINGS, reviewed, measure), panel, &report);
    report_free(&report);
}

static void finish_cohort(Family *family, Reviewed *reviewed, const Signals *absences) {
    CohortAnalysis *analysis = &reviewed->analysis;
    cohort_analysis_finish(analysis, absences);
    add_norms(begin_row(family, TABLE_NORMS, reviewed, "0"), norms_encode_cohort(&analysis->norms));
    for (size_t i = 0; i < analysis->rollouts.count; i++) {
        copy_text(&family->rows[TABLE_ROLLOUTS], reviewed->id.text);
        add_rollout(&family->rows[TABLE_ROLLOUTS], &analysis->rollouts.items[i], &analysis->rollouts);
    }
    for (size_t i = 0; i < analysis->signals.count; i++)
        list_add(&family->signals, analysis->signals.items[i]);
    cohort_analysis_free(analysis);
}

bool family_analyse(Transaction *transaction, const Snapshot *snapshot, Family *family, Error *error) {
    Work work = {.family = family};
    family->assignments = json_object();
    family->size = SIZE_OF_MODEL;
    for (size_t i = 0; i < snapshot->cohorts.count; i++)
        if (text_equal(snapshot->cohorts.items[i].model, family->model))
            add_cohort(&work, snapshot, i);
    bool ok = stored_panels_visit(transaction, &snapshot->fleet, (PanelScope){.model = family->model},
                                  analyse_panel, &work, error);
    for (size_t i = 0; i < work.cohorts.count; i++)
        finish_cohort(family, &work.cohorts.items[i], &snapshot->of_hosts);
    free(work.cohorts.items);
    return ok;
}

bool family_store(Transaction *transaction, Family *family, Error *error) {
    static const char *const COPIES[TABLE_COUNT] = {"copy_cohorts",  "copy_norms",    "copy_variances",
                                                    "copy_verdicts", "copy_rollouts", "copy_standings"};
    AUTO_FREE char *assigned = allocated(json_dumps(family->assignments, JSON_COMPACT));
    bool ok = transaction_execute(transaction, "forget_cohorts", PARAMETERS(family->model), error);
    for (size_t i = 0; ok && i < TABLE_COUNT; i++)
        ok = transaction_copy(transaction, COPIES[i], &family->rows[i], error);
    return ok &&
           transaction_execute(transaction, "assign_cohorts", PARAMETERS(family->model, assigned), error);
}

void family_free(Family *family) {
    for (size_t i = 0; i < TABLE_COUNT; i++)
        buffer_free(&family->rows[i]);
    free(family->signals.items);
    json_decref(family->assignments);
}
