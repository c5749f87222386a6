#include "agent/parent/check/judgement.h"

#include <string.h>

#include "common/documents/fields.h"

#define DEFAULT_WARNING_PERCENT 5
#define DEFAULT_CRITICAL_PERCENT 20

const char *const GRADE_WORDS[] = {"OK", "UNKNOWN", "WARNING", "CRITICAL"};

bool judge_read_limits(const Settings *settings, Judge *judge, Error *error) {
    long long warning = DEFAULT_WARNING_PERCENT, critical = DEFAULT_CRITICAL_PERCENT;
    bool ok = settings_get_number(settings, "warning", 0, 100, &warning, error) &&
              settings_get_number(settings, "critical", 0, 100, &critical, error);
    judge->warning = (double)warning / 100;
    judge->critical = (double)critical / 100;
    return ok;
}

static void note(Judgement *judgement, Grade grade, double loss, const char *reason) {
    if (grade > judgement->grade || (grade == judgement->grade && loss > judgement->loss)) {
        text_store(judgement->reason, reason);
        judgement->grade = grade;
        judgement->loss = loss;
    }
    judgement->troubles++;
}

void judgement_add(Judgement *judgement, Grade grade, const char *format, ...) {
    char reason[sizeof judgement->reason];
    text_store_arguments(reason, format);
    note(judgement, grade, 1, reason); /* no speed at all is worse than any slow one */
}

static Grade grade_of_loss(const Judge *judge, double loss) {
    return loss >= judge->critical ? GRADE_CRITICAL : loss >= judge->warning ? GRADE_WARNING : GRADE_OK;
}

void judge_against(const Judge *judge, const DeviceInfo *device, const Outcome *outcome, Norm norm,
                   const char *whose, Judgement *judgement) {
    double value = outcome->value,
           loss = 1 - (outcome->lower_is_better ? norm.value / value : value / norm.value);
    if (!(loss > norm.tolerance) || grade_of_loss(judge, loss) == GRADE_OK)
        return;
    AUTO_FREE char *reason = text_format("%s %s is %.1f%% slower than %s (%.*f against %.*f %s)", device->uid,
                                         outcome->metric.text, 100 * loss, whose, value < 100 ? 2 : 0, value,
                                         value < 100 ? 2 : 0, norm.value, outcome->unit.text);
    note(judgement, grade_of_loss(judge, loss), loss, reason);
}

/* One of another card in the same slot, or of another way to measure, says nothing of this result. */
static Baseline find_baseline(const Judge *judge, const DeviceInfo *device, const Outcome *outcome) {
    const Baseline *all = judge->expected.baselines.items;
    Baseline found = {.past = {NAN, NAN}, .cohort = {NAN, NAN}, .reference = {NAN, NAN}};
    for (const Baseline *b = all; b < all + judge->expected.baselines.count; b++) {
        if (!text_equal(b->device.model, device->model) ||
            !text_equal(b->metric.text, outcome->metric.text) ||
            !text_equal(b->unit.text, outcome->unit.text) || (b->method != outcome->method && b->method != 0))
            continue;
        if (device_info_is(device, b->device.uid, b->device.platform)) {
            found.past = b->past;
            found.cohort = b->cohort;
        } else if (!*b->device.uid &&
                   (!*b->device.platform || text_equal(b->device.platform, device->platform))) {
            found.reference = b->reference;
        }
    }
    return found;
}

void judge_outcome(const Judge *judge, const DeviceInfo *device, const Outcome *outcome,
                   Judgement *judgement) {
    Status status = outcome_status(outcome);
    if (status > STATUS_UNSUPPORTED)
        judgement_add(judgement, status == STATUS_SKIPPED ? GRADE_UNKNOWN : GRADE_CRITICAL, "%s %s %s: %s",
                      device->uid, outcome->metric.text, STATUS_NAMES[status], outcome->message);
    if (status != STATUS_OK)
        return;
    const Baseline baseline = find_baseline(judge, device, outcome);
    bool has_history = !isnan(baseline.past.value) || !isnan(baseline.cohort.value);
    size_t troubles = judgement->troubles;
    judge_against(judge, device, outcome, baseline.past, "its past", judgement);
    judge_against(judge, device, outcome, baseline.cohort, "its cohort", judgement);
    if (!has_history && !isnan(baseline.reference.value))
        judge_against(judge, device, outcome, baseline.reference, "the pinned reference", judgement);
    else if (!has_history)
        judge_against(judge, device, outcome, outcome->limit, "its design should give", judgement);
    judgement->troubles = troubles + (judgement->troubles > troubles);
    judgement->judged += has_history || !isnan(baseline.reference.value) || !isnan(outcome->limit.value);
}

#define EACH_FINDING(finding, judge, device)                                                                 \
    for (const OpenFinding *finding = (judge)->expected.findings.items; /* NOLINT: a declaration */          \
         (finding) < (judge)->expected.findings.items + (judge)->expected.findings.count; (finding)++)       \
        if (device_info_is(device, (finding)->uid, (finding)->platform))

/* A pattern is, for example, a slot that has fewer lanes on every host. */
static bool is_excused(const Judge *judge, const DeviceInfo *device, const Fault *fault) {
    EACH_FINDING(finding, judge, device) {
        bool is_worse = text_equal(finding->shape, "ecc") ? fault->value > finding->value
                        : text_index(finding->shape, NAMES("link", "group", "nvlink")) >= 0
                            ? fault->value < finding->value
                            : false;
        if (text_equal(finding->metric, fault->metric) && !is_worse &&
            (text_equal(finding->state, "accepted") || text_equal(finding->kind, "pattern")))
            return true;
    }
    return false;
}

void judge_health(const Judge *judge, const DeviceInfo *device, const Reading *health, Judgement *judgement) {
    AUTO_FREE Faults faults = faults_of_health(health);
    for (const Fault *fault = faults.items; fault < faults.items + faults.count; fault++)
        if (!is_excused(judge, device, fault))
            judgement_add(judgement, fault->grade, "%s %s", device->uid, fault->text.text);
}

/* An error in one benchmark may be that of its software, and what depends on the host follows the host's
 * load. Neither must drain a cluster. The device's presence, or its absence, speaks for itself. */
static Grade grade_of_finding(const Judge *judge, const OpenFinding *finding) {
    if (text_equal(finding->kind, "failure"))
        return text_index(finding->reason_code, NAMES("wrong_result", "driver")) >= 0 ||
                       text_starts_with(finding->metric, BURN_PREFIX)
                   ? GRADE_CRITICAL
                   : GRADE_WARNING;
    if (text_index(finding->kind, NAMES("outlier", "regression", "driver_regression")) >= 0) {
        Grade grade = grade_of_loss(judge, -finding->change);
        bool is_of_device = text_index(finding->area, NAMES("memory", "compute", "matrix", "link")) >= 0;
        return is_of_device || grade == GRADE_OK ? grade : GRADE_WARNING;
    }
    if (text_index(finding->shape,
                   NAMES("ecc", "flag", "link", "nvlink", "throttle", "hot", "below_limit")) >= 0)
        return GRADE_CRITICAL;
    return text_index(finding->kind, NAMES("health", "unstable")) >= 0 &&
                   !text_equal(finding->shape, "missing")
               ? GRADE_WARNING
               : GRADE_OK;
}

void judge_findings(const Judge *judge, const DeviceInfo *device, Judgement *judgement) {
    AUTO(json_t) *worst = json_object();
    EACH_FINDING(finding, judge, device) {
        Grade grade = grade_of_finding(judge, finding);
        if (text_index(finding->state, NAMES("open", "acknowledged")) < 0 ||
            grade <= json_integer_value(json_object_get(worst, finding->id)))
            continue;
        judgement->troubles -= json_object_get(worst, finding->id) != NULL;
        json_object_set_new(worst, finding->id, json_integer(grade));
        judgement_add(judgement, grade, "%s has the %s finding %s: %s", device->uid, finding->state,
                      finding->id, finding->title);
    }
}

void judge_failed_burn(const Judge *judge, const DeviceInfo *device, const Outcome *burn,
                       Judgement *judgement) {
    EACH_FINDING(finding, judge, device) {
        if (text_equal(finding->metric, BURN_PASSED))
            return;
    }
    judgement_add(judgement, GRADE_CRITICAL, "%s failed a burn, and has not passed one of %s since: %s",
                  device->uid, clock_describe(BURN_USUAL_S).text, burn->message);
}

/* In Nagios a bar starts the performance data, so none may stand in the text. */
int judgement_print(const Judgement *judgement, const char *all_is_well, const char *remark, size_t devices,
                    FILE *stream) {
    static const int CODES[] = {
        [GRADE_OK] = 0, [GRADE_WARNING] = 1, [GRADE_CRITICAL] = 2, [GRADE_UNKNOWN] = 3};
    AUTO(Buffer) text = {0};
    buffer_append_text(&text, judgement->grade == GRADE_OK ? all_is_well : judgement->reason);
    if (judgement->troubles > 1)
        buffer_format(&text, ", and %zu more", judgement->troubles - 1);
    if (remark)
        buffer_format(&text, "; %s", remark);
    for (char *bar = text.data; (bar = strchr(bar, '|'));)
        *bar = '/';
    AUTO_FREE char *line = text_clean(text.data);
    fprintf(stream, "CLFLEET %s - %s | devices=%zu judged=%zu troubles=%zu\n", GRADE_WORDS[judgement->grade],
            line, devices, judgement->judged, judgement->troubles);
    return CODES[judgement->grade];
}
