#include "agent/shared/result.h"

#include <math.h>

#include "common/text.h"

const char *const STATUS_NAMES[] = {"ok", "unsupported", "skipped", "failed", "timeout"};
const char *const REASON_CODES[REASON_COUNT] = {
    NULL,         "wrong_result", "error", "build",   "crash",  "driver",
    "timeout",    "allocation",   "busy",  "stopped", "hung",   "not_offered",
    "unverified", "no_overlap",   "lost",  "hot",     "health", "incomplete"};
const char *const STOP_NAMES[STOP_COUNT] = {NULL, "converged", "budget", "sample_limit"};

void result_free(Result *result) {
#define FREE(list) list_free(&result->list);
    RESULT_LISTS(FREE)
}

Status result_status(const Result *result) {
    static const Status STATUSES[REASON_COUNT] = {[REASON_WRONG_RESULT] = STATUS_FAILED,
                                                  [REASON_ERROR] = STATUS_FAILED,
                                                  [REASON_BUILD] = STATUS_FAILED,
                                                  [REASON_CRASH] = STATUS_FAILED,
                                                  [REASON_DRIVER] = STATUS_FAILED,
                                                  [REASON_TIMEOUT] = STATUS_TIMEOUT,
                                                  [REASON_ALLOCATION] = STATUS_SKIPPED,
                                                  [REASON_BUSY] = STATUS_SKIPPED,
                                                  [REASON_STOPPED] = STATUS_SKIPPED,
                                                  [REASON_HUNG] = STATUS_SKIPPED,
                                                  [REASON_NOT_OFFERED] = STATUS_UNSUPPORTED,
                                                  [REASON_UNVERIFIED] = STATUS_UNSUPPORTED,
                                                  [REASON_NO_OVERLAP] = STATUS_SKIPPED,
                                                  [REASON_LOST] = STATUS_FAILED,
                                                  [REASON_HOT] = STATUS_SKIPPED,
                                                  [REASON_HEALTH] = STATUS_FAILED,
                                                  [REASON_INCOMPLETE] = STATUS_SKIPPED};
    return STATUSES[result->reason];
}

int result_method(const Result *result) {
    return result->metric->method + 100 * (int)result->fallbacks + 1000 * (int)result->company;
}

void result_give_up(Result *result, Reason reason, const char *message) {
    result_free(result);
    *result = (Result){result->metric, .reason = reason};
    text_store(result->message, message);
}

static Reason reason_of(ErrorKind kind) {
    switch (kind) {
    case ERROR_WRONG:
        return REASON_WRONG_RESULT;
    case ERROR_UNVERIFIED:
        return REASON_UNVERIFIED;
    case ERROR_BUILD:
        return REASON_BUILD;
    case ERROR_UNAVAILABLE:
        return REASON_ALLOCATION;
    case ERROR_BUSY:
        return REASON_BUSY;
    case ERROR_UNSUPPORTED:
        return REASON_NOT_OFFERED;
    default:
        return REASON_ERROR;
    }
}

void result_fail(Result *result, const Error *error) {
    result_give_up(result, reason_of(error->kind), error->message);
}

void result_set_value(Result *result, double value) {
    result->has_value = isfinite(value);
    result->value = result->has_value ? value : 0;
}

double result_value_of(const Result *result, double work, double seconds) {
    return result->metric->better == LOWER_IS_BETTER ? seconds / work : work / seconds;
}

void result_add_note(Result *result, const char *format, ...) {
    Note note = {0};
    text_store_arguments(note.text, format);
    list_add(&result->notes, note);
}

void result_add_warning(Result *result, const char *format, ...) {
    Note note = {.is_warning = true};
    text_store_arguments(note.text, format);
    list_add(&result->notes, note);
}

void result_add_fact(Result *result, const char *name, double value) {
    list_add(&result->facts, (Fact){label_format("%s", name), value});
}

double result_fact(const Result *result, const char *name) {
    for (size_t i = 0; i < result->facts.count; i++)
        if (text_equal(result->facts.items[i].name.text, name))
            return result->facts.items[i].value;
    return NAN;
}

void result_add_curve(Result *result, Curve curve) {
    list_add(&result->curves, curve);
}

void result_add_point(Result *result, const char *series, const char *label, double x, double y) {
    list_add(&result->points, (CurvePoint){result->curves.count - 1, label_format("%s", series),
                                           label_format("%s", label ? label : ""), x, y});
}
