#include "agent/parent/check/judgement.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/shared/reading.h"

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
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    /* No speed at all is worse than any slow one. */
    judgement_merge(judgement, &(Judgement){grade, text_copy(reason), .loss = 1, .troubles = 1});
}

static bool same_text(const json_t *a, const json_t *b, const char *name) {
    return text_equal(text_field(a, name), text_field(b, name));
}

/* One of another card in the same slot, or of another way to measure, says nothing of this result. */
static const json_t *find_baseline(const json_t *baselines, const json_t *device, const json_t *result) {
    for (size_t i = 0; i < json_array_size(baselines); i++) {
        const json_t *baseline = json_array_get(baselines, i);
        if (same_text(baseline, device, "uid") && same_text(baseline, device, "platform") &&
            same_text(baseline, device, "model") && same_text(baseline, result, "metric") &&
            same_text(baseline, result, "unit") &&
            sample_get(baseline, "method") == sample_get(result, "method"))
            return baseline;
    }
    return NULL;
}

static Judgement compare(const char *uid, const json_t *result, const json_t *normal, const char *whose,
                         const Limits *limits) {
    double value = result_value(result), expected = sample_get(normal, "value");
    double loss =
        1 - (text_equal(text_field(result, "better"), "lower") ? expected / value : value / expected);
    if (!(loss > sample_get(normal, "tolerance") && loss >= fmin(limits->warning, limits->critical)))
        return (Judgement){0};
    return (Judgement){loss >= limits->critical ? GRADE_CRITICAL : GRADE_WARNING,
                       text_format("%s %s is %.1f%% slower than %s (%.*f against %.*f %s)", uid,
                                   text_field(result, "metric"), 100 * loss, whose, value < 100 ? 2 : 0,
                                   value, value < 100 ? 2 : 0, expected, text_field(result, "unit")),
                       loss, .troubles = 1};
}

static void judge_result(const json_t *device, const json_t *result, const json_t *baselines,
                         const Limits *limits, Judgement *judgement) {
    const char *uid = text_field(device, "uid"), *status = text_field(result, "status"),
               *metric = text_field(result, "metric");
    const json_t *baseline = find_baseline(baselines, device, result);
    if (text_equal(status, "ok") &&
        (json_object_get(baseline, "past") || json_object_get(baseline, "cohort"))) {
        Judgement against_both = compare(uid, result, json_object_get(baseline, "past"), "its past", limits);
        Judgement against_cohort =
            compare(uid, result, json_object_get(baseline, "cohort"), "its cohort", limits);
        judgement_merge(&against_both, &against_cohort);
        against_both.troubles = against_both.troubles > 0;
        against_both.judged = 1;
        judgement_merge(judgement, &against_both);
    } else if (!text_equal(status, "ok") && !text_equal(status, "unsupported")) {
        judgement_add(judgement, text_equal(status, "skipped") ? GRADE_UNKNOWN : GRADE_CRITICAL,
                      "%s %s %s: %s", uid, metric, status, text_field(result, "reason"));
    }
}

void judgement_of_run(const json_t *run, const json_t *baselines, const Limits *limits,
                      Judgement *judgement) {
    const json_t *device = json_object_get(run, "device"), *results = json_object_get(run, "results");
    const char *uid = text_field(device, "uid");
    double errors = sample_get(json_object_get(run, "health"), "ecc_uncorrected");
    if (errors > 0)
        judgement_add(judgement, GRADE_CRITICAL, "%s has %.0f uncorrected ECC error%s", uid, errors,
                      text_plural((size_t)errors));
    if (text_field(run, "disturbed"))
        judgement_add(judgement, GRADE_UNKNOWN, "%s is busy: %s", uid, text_field(run, "disturbed"));
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        /* Others can make a device slow, but not wrong. */
        if (!text_field(run, "disturbed") || text_equal(text_field(result, "status"), "failed"))
            judge_result(device, result, baselines, limits, judgement);
    }
    if (judgement->judged == 0 && judgement->grade == GRADE_OK)
        judgement_add(judgement, GRADE_UNKNOWN, "%s has no baseline yet", uid);
}
