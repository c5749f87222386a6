#include "server/analyser/family.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/signing.h"
#include "server/analysis/faults.h"
#include "server/analysis/levels.h"
#include "server/analysis/panel.h"
#include "server/store/copy.h"
#include "server/store/packing.h"

typedef struct {
    char text[12];
} CohortId;

typedef struct {
    Transaction *transaction;
    const Roster *roster;
    Signals *signals;
    Buffer cohorts, variances, verdicts, standings; /* rows to store */
} Family;

/* Memory sizes move a little with the driver, so a cohort is named by its rank among those that differ only
 * so. */
static CohortId cohort_id(const Roster *roster, size_t index) {
    const Cohort *cohort = &roster->cohorts.items[index], *first = cohort;
    while (first > roster->cohorts.items && first[-1].compute_units == cohort->compute_units &&
           text_equal(first[-1].model, cohort->model) && text_equal(first[-1].platform, cohort->platform))
        first--;
    char *seed = text_format("%zu %s%s %lld %td", strlen(cohort->model), cohort->model, cohort->platform,
                             (long long)cohort->compute_units, cohort - first);
    CohortId id;
    snprintf(id.text, sizeof id.text, "c%.10s", digest_of(seed, strlen(seed)).hex);
    free(seed);
    return id;
}

static void add_cohort(Family *family, size_t index, json_t *assignments) {
    const Roster *roster = family->roster;
    const Cohort *cohort = &roster->cohorts.items[index];
    CohortId id = cohort_id(roster, index);
    copy_text(&family->cohorts, id.text);
    copy_text(&family->cohorts, cohort->model);
    copy_text(&family->cohorts, cohort->platform);
    copy_unless_zero(&family->cohorts, cohort->compute_units);
    copy_unless_zero(&family->cohorts, cohort->memory_bytes);
    copy_integer(&family->cohorts, (int64_t)cohort->devices);
    copy_end_row(&family->cohorts);
    for (const Device *device = roster->devices; device < roster->devices + roster->count; device++) {
        if (device->cohort != index)
            continue;
        faults_in_health(device, family->signals);
        if (!text_equal(roster_stored_cohort(roster, device), id.text))
            json_array_append_new(assignments, json_pack("[IIs]", (json_int_t)device->host_id,
                                                         (json_int_t)device->id, id.text));
    }
}

static void add_variance(Buffer *rows, const Variance *variance) {
    json_t *noisiest = json_array();
    for (size_t i = 0; i < NOISIEST_KEPT && variance->noisiest[i]; i++) {
        const Device *device = variance->noisiest[i];
        json_array_append_new(noisiest,
                              json_pack("{sI ss ss sf}", "device_id", (json_int_t)device->id, "host",
                                        device->host, "uid", device->uid, "spread", variance->noises[i]));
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
    copy_end_row(rows);
    json_decref(noisiest);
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
    copy_end_row(rows);
}

static void add_standings(Buffer *rows, const Panel *panel, const Report *report) {
    Buffer packed = {0};
    json_t *band = json_array();
    for (size_t i = 0; i < report->places.count; i++)
        packing_add_place(&packed, &report->places.items[i]);
    for (size_t i = 0; i < report->band.count; i++) {
        const Slice *slice = &report->band.items[i];
        json_array_append_new(band, json_pack("[sfff]", clock_format(slice->time).text, slice->low,
                                              slice->median, slice->high));
    }
    copy_integer(rows, (int64_t)report->places.count);
    copy_text(rows, panel->noise > 0 ? "true" : "false");
    copy_bytes(rows, &packed);
    copy_json(rows, band);
    copy_end_row(rows);
    json_decref(band);
    buffer_free(&packed);
}

static void analyse_panel(Family *family, Panel *panel, const char *measure) {
    CohortId id = cohort_id(family->roster, panel->series->device->cohort);
    Report report = panel_analyse(panel, family->signals);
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

static bool analyse_measure(Family *family, const char *measure, Metric metric, Error *error) {
    Histories histories = {0};
    bool ok = roster_load_histories(family->transaction, family->roster, measure, &histories, error);
    for (size_t start = 0, end = 0; start < histories.count; start = end) {
        while (end < histories.count &&
               histories.series[end].device->cohort == histories.series[start].device->cohort)
            end++;
        analyse_panel(family,
                      &(Panel){.metric = metric, .series = histories.series + start, .count = end - start},
                      measure);
    }
    histories_free(&histories);
    return ok;
}

static const char *keep(json_t *names, const char *text) {
    json_t *name = json_string(text);
    json_array_append_new(names, name);
    return json_string_value(name);
}

bool family_analyse(Transaction *transaction, const Roster *roster, const char *model, const char *platform,
                    json_t *names, Signals *signals, Error *error) {
    Family family = {.transaction = transaction, .roster = roster, .signals = signals};
    json_t *assignments = json_array();
    for (size_t i = 0; i < roster->cohorts.count; i++)
        if (text_equal(roster->cohorts.items[i].model, model) &&
            text_equal(roster->cohorts.items[i].platform, platform))
            add_cohort(&family, i, assignments);
    Rows *measures = transaction_query(transaction, "load_measures", PARAMETERS(model, platform), error);
    bool ok = measures;
    for (size_t row = 0; ok && row < rows_count(measures); row++) {
        Metric metric = {keep(names, rows_text(measures, row, 1)), keep(names, rows_text(measures, row, 3)),
                         (int)rows_integer(measures, row, 2), rows_true(measures, row, 4)};
        ok = analyse_measure(&family, rows_text(measures, row, 0), metric, error);
    }
    char *assigned = allocated(json_dumps(assignments, JSON_COMPACT));
    ok = ok && transaction_execute(transaction, "forget_cohorts", PARAMETERS(model, platform), error) &&
         transaction_execute(transaction, "assign_cohorts", PARAMETERS(assigned), error) &&
         transaction_copy(transaction, "copy_cohorts", &family.cohorts, error) &&
         transaction_copy(transaction, "copy_variances", &family.variances, error) &&
         transaction_copy(transaction, "copy_verdicts", &family.verdicts, error) &&
         transaction_copy(transaction, "copy_standings", &family.standings, error);
    free(assigned);
    json_decref(assignments);
    rows_free(measures);
    buffer_free(&family.cohorts);
    buffer_free(&family.variances);
    buffer_free(&family.verdicts);
    buffer_free(&family.standings);
    return ok;
}
