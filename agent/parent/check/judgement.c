#include "agent/parent/check/judgement.h"

void judgement_merge(Judgement *whole, Judgement *part) {
    if (part->grade > whole->grade || (part->grade == whole->grade && part->loss > whole->loss)) {
        text_replace(&whole->reason, part->reason);
        whole->grade = part->grade;
        whole->loss = part->loss;
    }
    whole->troubles += part->troubles;
    whole->judged += part->judged;
    text_replace(&part->reason, NULL);
}

void judgement_add(Judgement *judgement, Grade grade, const char *format, ...) {
    char reason[400];
    text_store_arguments(reason, format);
    /* No speed at all is worse than any slow one. */
    judgement_merge(judgement, &(Judgement){grade, text_copy(reason), .loss = 1, .troubles = 1});
}

/* One of another card in the same slot, or of another way to measure, says nothing of this result. */
static const Baseline *find_baseline(const Baselines *baselines, const DeviceInfo *device,
                                     const Result *result) {
    const Metric *metric = result->metric;
    for (const Baseline *baseline = baselines->items; baseline < baselines->items + baselines->count;
         baseline++)
        if (device_info_is(device, baseline->device.uid, baseline->device.platform) &&
            text_equal(baseline->device.model, device->model) &&
            text_equal(baseline->metric.text, metric->name) &&
            text_equal(baseline->unit.text, metric->unit) && baseline->method == result_method(result))
            return baseline;
    return NULL;
}

static Judgement compare(const char *uid, const Result *result, Norm norm, const char *whose,
                         const Limits *limits) {
    double value = result->value;
    double loss = 1 - (result->metric->better == LOWER_IS_BETTER ? norm.value / value : value / norm.value);
    if (!(loss > norm.tolerance && loss >= fmin(limits->warning, limits->critical)))
        return (Judgement){0};
    return (Judgement){loss >= limits->critical ? GRADE_CRITICAL : GRADE_WARNING,
                       text_format("%s %s is %.1f%% slower than %s (%.*f against %.*f %s)", uid,
                                   result->metric->name, 100 * loss, whose, value < 100 ? 2 : 0, value,
                                   value < 100 ? 2 : 0, norm.value, result->metric->unit),
                       loss, .troubles = 1};
}

static void judge_result(const DeviceInfo *device, const Result *result, const Baselines *baselines,
                         const Limits *limits, Judgement *judgement) {
    const Baseline *baseline = find_baseline(baselines, device, result);
    Status status = result_status(result);
    if (status == STATUS_OK && baseline && !(isnan(baseline->past.value) && isnan(baseline->cohort.value))) {
        Judgement against_both = compare(device->uid, result, baseline->past, "its past", limits);
        Judgement against_cohort = compare(device->uid, result, baseline->cohort, "its cohort", limits);
        judgement_merge(&against_both, &against_cohort);
        against_both.troubles = against_both.troubles > 0;
        against_both.judged = 1;
        judgement_merge(judgement, &against_both);
    } else if (status > STATUS_UNSUPPORTED) {
        judgement_add(judgement, status == STATUS_SKIPPED ? GRADE_UNKNOWN : GRADE_CRITICAL, "%s %s %s: %s",
                      device->uid, result->metric->name, STATUS_NAMES[status], result->message);
    }
}

void judgement_of_run(const Run *run, const Baselines *baselines, const Limits *limits,
                      Judgement *judgement) {
    const char *uid = run->device.uid;
    double errors = run->health.of[ECC_UNCORRECTED];
    if (errors > 0)
        judgement_add(judgement, GRADE_CRITICAL, "%s has %.0f uncorrected ECC error%s", uid, errors,
                      text_plural((size_t)errors));
    if (run->disturbance)
        judgement_add(judgement, GRADE_UNKNOWN, "%s is busy: %s", uid, run->disturbance);
    /* Others can make a device slow, but not wrong. */
    for (size_t i = 0; i < run->results.count; i++)
        if (!run->disturbance || result_status(&run->results.items[i]) == STATUS_FAILED)
            judge_result(&run->device, &run->results.items[i], baselines, limits, judgement);
    if (judgement->judged == 0 && judgement->grade == GRADE_OK)
        judgement_add(judgement, GRADE_UNKNOWN, "%s has no baseline yet", uid);
}
