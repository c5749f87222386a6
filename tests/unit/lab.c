#include "tests/unit/lab.h"

#include <stdio.h>

#include "common/text.h"
#include "server/analysis/hosts.h"
#include "server/analysis/presence.h"
#include "server/findings/continuity.h"
#include "server/findings/grouping.h"
#include "server/refresh/norms.h"
#include "tests/unit/unit.h"

#define START (20000 * DAY)
#define STRAY_RUNS 0.013
#define MISSED_RUNS 0.03

/* The spreads, between devices and between runs, are like those of real GPUs. */
static const struct {
    Metric metric;
    double typical, devices, runs;
} METRICS[LAB_METRICS] = {
    {{"memory.read", "GB/s", 1, false}, 4700, 0.002, 0.001},
    {{"compute.fp32", "GFLOP/s", 1, false}, 66000, 0.01, 0.005},
    {{"transfer.to_device", "GB/s", 1, false}, 55, 0.002, 0.002},
    {{"launch.roundtrip", "us", 1, true}, 12, 0.03, 0.02},
};

static double normal(uint64_t *seed) {
    double radius = sqrt(-2 * log(1 - uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

/* Student's t with four degrees of freedom, and now and then a run that is far slower. */
static double rough(uint64_t *seed, double noise) {
    double level = noise * normal(seed), product = 1 - uniform(seed);
    level /= sqrt(-log(product * (1 - uniform(seed))) / 2);
    return uniform(seed) < STRAY_RUNS ? level - 0.05 - 0.55 * uniform(seed) : level;
}

double lab_noise(size_t metric) {
    return METRICS[metric].runs;
}

Lab *lab_new(LabPlan plan) {
    Lab *lab = array_of(Lab, 0);
    lab->plan = plan;
    lab->count = plan.hosts * plan.per_host;
    lab->unit = 1;
    assert_true(lab->count <= LAB_MOST_DEVICES && plan.days <= LAB_MOST_DAYS);
    uint64_t seed = plan.seed * 0x9e3779b97f4a7c15U + 1;
    for (size_t device = 0; device < lab->count; device++) {
        lab_move(lab, device, SUBJECT_DRIVER, 0, "1.0");
        for (size_t metric = 0; metric < LAB_METRICS; metric++) {
            double own = METRICS[metric].devices * normal(&seed), noise = METRICS[metric].runs;
            for (size_t day = 0; day < plan.days; day++)
                lab->speeds[device][metric][day] =
                    exp(own + (plan.is_rough ? rough(&seed, noise) : noise * normal(&seed)));
        }
        for (size_t day = 1; plan.is_rough && day < plan.days; day++) {
            bool is_missed = uniform(&seed) < MISSED_RUNS;
            for (size_t metric = 0; is_missed && metric < LAB_METRICS; metric++)
                lab->speeds[device][metric][day] = NAN;
        }
    }
    return lab;
}

void lab_scale(Lab *lab, size_t device, size_t metric, size_t day, double factor) {
    for (; day < lab->plan.days; day++)
        lab->speeds[device][metric][day] *= factor;
}

void lab_set(Lab *lab, size_t device, size_t metric, size_t day, double speed) {
    for (; day < lab->plan.days; day++)
        lab->speeds[device][metric][day] = speed;
}

void lab_move(Lab *lab, size_t device, Subject subject, size_t day, const char *version) {
    for (; day < lab->plan.days; day++)
        lab->versions[device][subject][day] = version;
}

void lab_stop(Lab *lab, size_t device, size_t day) {
    for (size_t metric = 0; metric < LAB_METRICS; metric++)
        lab_set(lab, device, metric, day, NAN);
}

static json_t *keep(Outcome *outcome, const char *text) {
    json_t *value = json_loads(text ? text : "{}", 0, NULL);
    assert_non_null(value);
    json_array_append_new(outcome->kept, value);
    return value;
}

static int64_t id_of(const Lab *lab, size_t number) {
    return (int64_t)(number + 1) * (lab->arrival ? 2 * (int64_t)lab->arrival + 1 : 1) % 1024;
}

/* One that has no run yet is left out. */
static void add_device(Outcome *outcome, const Lab *lab, size_t number, size_t days) {
    char(*names)[24] = outcome->names[outcome->count];
    snprintf(names[0], sizeof names[0], "node%03u", (unsigned)(number / lab->plan.per_host));
    snprintf(names[1], sizeof names[1], "gpu%u", (unsigned)(number % lab->plan.per_host));
    Device device = {id_of(lab, number),
                     id_of(lab, number / lab->plan.per_host),
                     names[0],
                     names[1],
                     "Simulated GPU",
                     "Simulated",
                     .compute_units = (int64_t)number,
                     .traits = keep(outcome, lab->traits[number]),
                     .is_reference = lab->is_reference[number]};
    for (size_t day = 0; day < days; day++) {
        Moment time = START + (Moment)day * DAY;
        size_t results = 0;
        for (size_t metric = 0; metric < LAB_METRICS; metric++)
            results += isnan(lab->speeds[number][metric][day]) ? 0 : 1;
        if (results == 0)
            continue;
        list_add(&device.runs, time);
        for (Subject subject = SUBJECT_DRIVER; subject < SUBJECT_COUNT; subject++)
            device_add_version(&device, subject, time, lab->versions[number][subject][day]);
        json_object_set_new(device.traits, "driver", json_string(lab->versions[number][SUBJECT_DRIVER][day]));
        if (lab->readings[number][day])
            list_add(&device.health,
                     ((HealthPeriod){time, time, 1, keep(outcome, lab->readings[number][day])}));
    }
    device.pace = pace_of(device.runs.items, device.runs.count);
    if (device.runs.count > 0)
        outcome->devices[outcome->count++] = device;
}

static size_t number_of(const Device *device) {
    return (size_t)device->compute_units;
}

static double value_of(const Lab *lab, size_t metric, double speed) {
    if (speed <= 0)
        return speed;
    return lab->unit * METRICS[metric].typical * (METRICS[metric].metric.lower_is_better ? 1 / speed : speed);
}

/* `stored` may be NULL. A whole adds its norms to it, and a part reads them there. */
static void add_panel(CohortAnalysis *analysis, const Lab *lab, size_t metric, size_t days, json_t *stored) {
    size_t count = analysis->devices.count;
    Moment *times = array_of(Moment, count * days);
    double *values = array_of(double, count *days);
    Panel panel = {METRICS[metric].metric, area_guess(METRICS[metric].metric.name), array_of(Series, count),
                   .pinned_value = value_of(lab, metric, lab->pinned[metric])};
    for (size_t i = 0; i < count; i++) {
        Series series = {analysis->devices.items[i], 0, times + i * days, values + i * days,
                         .within_run = NAN};
        for (size_t day = 0; day < days; day++) {
            double speed = lab->speeds[number_of(series.device)][metric][day];
            series.times[series.count] = START + (Moment)day * DAY;
            series.values[series.count] = (float)value_of(lab, metric, speed);
            series.count += isnan(speed) ? 0 : 1;
        }
        if (series.count > 0)
            panel.series[panel.count++] = series;
    }
    AUTO(Norms) norms = {0};
    if (analysis->is_part)
        norms_decode(json_object_get(stored, panel.metric.name), &panel, &norms);
    Report report = panel.count ? cohort_analysis_add(analysis, &panel, &norms) : (Report){0};
    if (stored && !analysis->is_part)
        json_object_set_new(stored, panel.metric.name, norms_encode(&panel, &norms));
    report_free(&report);
    free(panel.series);
    free(values);
    free(times);
}

Signals lab_signals(const Lab *lab, const Device *devices, size_t count, json_t *stored) {
    CohortNorms given = norms_decode_cohort(json_object_get(stored, ""));
    CohortAnalysis analysis =
        cohort_analysis_begin(devices, count, 0, &(Signals){0}, json_object_size(stored) ? &given : NULL);
    for (size_t metric = 0; metric < LAB_METRICS; metric++)
        add_panel(&analysis, lab, metric, lab->plan.days, stored);
    cohort_analysis_finish(&analysis, &(Signals){0});
    if (!analysis.is_part)
        json_object_set_new(stored, "", norms_encode_cohort(&analysis.norms));
    Signals signals = analysis.signals;
    analysis.signals = (Signals){0};
    cohort_analysis_free(&analysis);
    return signals;
}

static void add_members(Members *members, const Signals *signals, uint64_t *arrival) {
    for (size_t i = 0; i < signals->count; i++) {
        list_add(members, (Member){.signal = signals->items[i]});
        Member *last = &members->items[members->count - 1];
        Member *other =
                   *arrival ? &members->items[(size_t)(uniform(arrival) * (double)members->count)] : last,
               held = *other;
        *other = *last;
        *last = held;
    }
}

Outcome *lab_analyse(const Lab *lab, size_t days) {
    return lab_analyse_again(lab, days, NULL);
}

Outcome *lab_analyse_again(const Lab *lab, size_t days, Outcome *last) {
    Outcome *outcome = array_of(Outcome, 0);
    Signals of_hosts = {0}, earlier = {0};
    uint64_t arrival = lab->arrival;
    outcome->kept = json_array();
    for (size_t number = 0; number < lab->count; number++)
        add_device(outcome, lab, number, days);
    presence_check(outcome->devices, outcome->count, START + (Moment)days * DAY, &of_hosts);
    hosts_check(outcome->devices, outcome->count, &of_hosts);
    for (size_t i = 0; last && i < last->members.count; i++) {
        assert_int_equal(last->count, outcome->count);
        list_add(&earlier, last->members.items[i].signal);
        earlier.items[i].device = &outcome->devices[earlier.items[i].device - last->devices];
    }
    CohortAnalysis analysis = cohort_analysis_begin(outcome->devices, outcome->count, 0, &earlier, NULL);
    for (size_t metric = 0; metric < LAB_METRICS; metric++)
        add_panel(&analysis, lab, (metric + lab->arrival) % LAB_METRICS, days, NULL);
    cohort_analysis_finish(&analysis, &of_hosts);
    for (size_t i = 0; i < analysis.rollouts.count; i++)
        list_add(&outcome->decisions, decision_make(&analysis.rollouts.items[i], &analysis.rollouts));
    add_members(&outcome->members, &of_hosts, &arrival);
    add_members(&outcome->members, &analysis.signals, &arrival);
    outcome->findings = grouping_form(&outcome->members);
    continuity_settle(&outcome->findings);
    cohort_analysis_free(&analysis);
    free(of_hosts.items);
    free(earlier.items);
    if (last)
        outcome_free(last);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    for (size_t i = 0; i < outcome->count; i++)
        device_free(&outcome->devices[i]);
    for (size_t i = 0; i < outcome->decisions.count; i++)
        decision_free(&outcome->decisions.items[i]);
    free(outcome->decisions.items);
    free(outcome->findings.items);
    free(outcome->members.items);
    json_decref(outcome->kept);
    free(outcome);
}

static char *outline_of(const Finding *finding) {
    Buffer text = {0};
    bool has[LAB_MOST_DEVICES] = {0};
    buffer_format(&text, "%s %s", finding->is_routine ? "routine" : STATE_NAMES[finding->state],
                  KIND_NAMES[finding_lead(finding)->kind]);
    for (size_t i = 0; i < finding->count; i++)
        has[number_of(finding->members[i].signal.device)] |=
            finding_rests_on(finding, &finding->members[i].signal);
    if (finding->devices > 2)
        buffer_format(&text, " x%zu", finding->devices);
    for (size_t i = 0; finding->devices <= 2 && i < LAB_MOST_DEVICES; i++)
        if (has[i])
            buffer_format(&text, " %zu", i);
    return text.data;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *outcome_outline(const Outcome *outcome) {
    Texts lines = {0};
    for (size_t i = 0; i < outcome->findings.count; i++)
        texts_add(&lines, outline_of(&outcome->findings.items[i]));
    list_sort(&lines, by_text);
    char *outline = lines.count ? text_join((const char *const *)lines.items, ", ") : text_copy("");
    texts_free(&lines);
    return outline;
}

char *lab_outline(const Lab *lab) {
    Outcome *outcome = lab_analyse(lab, lab->plan.days);
    char *outline = outcome_outline(outcome);
    outcome_free(outcome);
    return outline;
}

char *lab_decisions(const Lab *lab) {
    Outcome *outcome = lab_analyse(lab, lab->plan.days);
    Buffer text = {0};
    buffer_append_text(&text, "");
    for (size_t i = 0; i < outcome->decisions.count; i++) {
        const Decision *decision = &outcome->decisions.items[i];
        buffer_format(&text, "%s%s", i ? "; " : "", DECISION_NAMES[decision->kind]);
        for (size_t j = 0; j < json_array_size(decision->reasons); j++)
            buffer_format(&text, " %s", text_field(json_array_get(decision->reasons, j), "code"));
    }
    outcome_free(outcome);
    return text.data;
}

const Finding *outcome_find(const Outcome *outcome, Kind kind) {
    for (const Finding *finding = outcome->findings.items;
         finding < outcome->findings.items + outcome->findings.count; finding++)
        if (finding_lead(finding)->kind == kind && !finding->until)
            return finding;
    return NULL;
}
