#include "server/report/assessment.h"

#include <math.h>

#include "common/documents/fields.h"
#include "server/report/html.h"

const char *const ACCEPTANCE_NAMES[] = {"pass", "untested", "fail"};

double assessment_reference_of(const Entry *entry, const json_t *references) {
    const Metric *metric = &entry->board->metric;
    double value = NAN;
    for (size_t i = 0; i < json_array_size(references); i++) {
        const json_t *item = json_array_get(references, i);
        const char *platform = text_field(item, "platform");
        double method = html_number(item, "method");
        if (text_equal(text_field(item, "metric"), metric->name) &&
            text_equal(text_field(item, "unit"), metric->unit) &&
            text_equal(text_field(item, "model"), entry->board->model) &&
            (method == 0 || method == metric->method) &&
            (!*platform || text_equal(platform, entry->board->platform)))
            value = html_number(json_object_get(item, "reference"), "value");
    }
    return value;
}

static void hold(Held *held, const Entry *entry, double norm) {
    const Metric *metric = &entry->board->metric;
    double change =
        place_change(&(Place){.value = entry->place.value, .reference = norm}, metric->lower_is_better);
    if (!isfinite(change))
        return;
    held->metrics++;
    if (area_is_host_side(area_guess(metric->name)) || (held->is_of_device && change >= held->change))
        return;
    *held = (Held){held->metrics, change, metric->name, .is_of_device = true, .has_failed = held->has_failed};
}

void assessment_add_entry(Assessment *assessment, const Entry *entry, const json_t *references) {
    if (role_of(entry->board->metric.name) != ROLE_SPEED || isnan(entry->place.value))
        return;
    assessment->metrics++;
    hold(&assessment->reference, entry, assessment_reference_of(entry, references));
    if (entry->board->count > 1 && !isnan(entry->place.distance)) {
        hold(&assessment->siblings, entry, entry->place.reference);
        assessment->siblings.has_failed |=
            place_is_slow(&entry->place) && !area_is_host_side(area_guess(entry->board->metric.name));
        assessment->sibling_count = max_u64(assessment->sibling_count, entry->board->count - 1);
    }
}

double assessment_limit_share(const Assessment *assessment) {
    const json_t *readings = json_object_get(assessment->row, "readings");
    return fmin(html_number(readings, "memory_share_percent"), html_number(readings, "matrix_share_percent"));
}

/* Takes over `reason`. */
static void find(Assessment *assessment, Acceptance verdict, char *reason) {
    assessment->verdict = verdict > assessment->verdict ? verdict : assessment->verdict;
    if (texts_have(&assessment->reasons, reason))
        free(reason);
    else
        texts_add(&assessment->reasons, reason);
}

/* A delivery has had one run, so what that shows clearly fails it without a second. */
static Acceptance weigh(const json_t *signal) {
    const char *kind = text_field(signal, "kind"), *state = text_field(signal, "state");
    int area = text_index(text_field(signal, "area"), AREA_NAMES);
    double change = html_number(signal, "change");
    if (text_equal(text_field(signal, "reason_code"), FAILURE_NAMES[FAILURE_WRONG]))
        return ACCEPTANCE_FAIL;
    if (text_equal(state, "accepted") || text_index(kind, NAMES("pattern", "improvement")) >= 0)
        return ACCEPTANCE_PASS;
    if (text_index(text_field(signal, "shape"), NAMES("host_silent", "shared_key")) >= 0)
        return ACCEPTANCE_UNTESTED;
    if (!text_equal(state, "suspected") || isnan(change))
        return ACCEPTANCE_FAIL;
    if (area == AREA_LAUNCH || area == AREA_HOST)
        return json_is_true(json_object_get(signal, "routine")) ? ACCEPTANCE_PASS : ACCEPTANCE_UNTESTED;
    return -change >= area_tolerances(area < 0 ? AREA_OTHER : (Area)area)->gross ? ACCEPTANCE_FAIL
                                                                                 : ACCEPTANCE_UNTESTED;
}

static void heed_signal(Assessment *assessment, const json_t *signal) {
    const char *kind = text_field(signal, "kind"), *shape = text_field(signal, "shape"),
               *state = text_field(signal, "state");
    Acceptance verdict = weigh(signal);
    bool fails = verdict == ACCEPTANCE_FAIL;
    assessment->reference.has_failed |= fails && text_equal(shape, "reference");
    assessment->siblings.has_failed |=
        fails && text_equal(kind, "outlier") && !text_equal(shape, "reference");
    assessment->is_below_limit |= fails && text_equal(shape, "below_limit");
    assessment->is_unhealthy |= fails && text_equal(kind, "health") && !text_equal(shape, "below_limit");
    if (verdict != ACCEPTANCE_PASS || text_equal(state, "accepted"))
        find(assessment, verdict,
             text_format("%s (%s finding %s%s)", text_field(signal, "title"), state, text_field(signal, "id"),
                         !fails && text_equal(state, "suspected") ? "; measure it again" : ""));
}

static void require_burn(Assessment *assessment, double burn_s) {
    const json_t *burn = fields_get(assessment->row, "burn");
    bool has_passed = text_equal(text_field(burn, "status"), "ok");
    if (burn && !has_passed && assessment->verdict == ACCEPTANCE_PASS &&
        (burn_s > 0 || text_equal(text_field(burn, "status"), "skipped")))
        find(assessment, ACCEPTANCE_UNTESTED,
             text_format("Its last burn proved nothing: %s", text_field(burn, "reason")));
    else if (burn_s > 0 && assessment->verdict != ACCEPTANCE_FAIL &&
             !(html_number(burn, "seconds") >= burn_s))
        find(assessment, ACCEPTANCE_UNTESTED,
             text_format("It has not passed a burn of %s.", clock_describe(burn_s).text));
}

void assessment_conclude(Assessment *assessment, double burn_s) {
    const json_t *row = assessment->row, *signals = json_object_get(row, "signals");
    for (size_t i = 0; i < json_array_size(signals); i++)
        heed_signal(assessment, json_array_get(signals, i));
    bool has_norm = assessment->siblings.is_of_device || assessment->reference.is_of_device ||
                    !isnan(assessment_limit_share(assessment));
    const char *lack =
        !text_field(row, "uid")                            ? "The host has not reported a device."
        : json_is_true(json_object_get(row, "is_retired")) ? "It is retired, so it is not judged."
        : json_is_true(json_object_get(row, "is_pending")) ? "Its latest run is not analysed yet."
        : assessment->verdict == ACCEPTANCE_FAIL           ? NULL
        : assessment->metrics == 0                         ? "It has no measurement that counts."
        : !has_norm ? "It has no sibling, reference or known limit to hold its own speed against."
                    : NULL;
    if (lack)
        find(assessment, ACCEPTANCE_UNTESTED, text_copy(lack));
    else
        require_burn(assessment, burn_s);
    if (text_field(row, "notice") && assessment->verdict != ACCEPTANCE_FAIL)
        find(assessment, ACCEPTANCE_UNTESTED,
             text_format("Its host's agent says: %s", text_field(row, "notice")));
}
