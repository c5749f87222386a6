#include "agent/shared/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

static const struct {
    const char *code, *status;
} REASONS[] = {
    [REASON_WRONG_RESULT] = {"wrong_result", "failed"},
    [REASON_ERROR] = {"error", "failed"},
    [REASON_BUILD] = {"build", "failed"},
    [REASON_CRASH] = {"crash", "failed"},
    [REASON_DRIVER] = {"driver", "failed"},
    [REASON_TIMEOUT] = {"timeout", "timeout"},
    [REASON_ALLOCATION] = {"allocation", "skipped"},
    [REASON_BUSY] = {"busy", "skipped"},
    [REASON_STOPPED] = {"stopped", "skipped"},
    [REASON_HUNG] = {"hung", "skipped"},
    [REASON_NOT_OFFERED] = {"not_offered", "unsupported"},
};

json_t *result_new(const Metric *metric) {
    return json_pack("{ss si ss ss ss ss ss}", "metric", metric->name, "method", metric->method, "area",
                     AREA_NAMES[metric->area], "unit", metric->unit, "better", metric->better, "description",
                     metric->description, "status", "ok");
}

json_t *result_without_value(const Metric *metric, Reason reason, const char *message) {
    json_t *result = result_new(metric);
    json_object_set_new(result, "status", json_string(REASONS[reason].status));
    json_object_set_new(result, "reason_code", json_string(REASONS[reason].code));
    json_object_set_new(result, "reason", text_to_json(message));
    return result;
}

static Reason reason_of(ErrorKind kind) {
    switch (kind) {
    case ERROR_WRONG:
        return REASON_WRONG_RESULT;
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

json_t *result_of_error(const Metric *metric, const Error *error) {
    return result_without_value(metric, reason_of(error->kind), error->message);
}

double result_value(const json_t *result) {
    return json_number_value(json_object_get(result, "value"));
}

void result_set_value(json_t *result, double value) {
    json_object_set_new(result, "value", json_real(value));
}

void result_set_buffer_bytes(json_t *result, uint64_t bytes) {
    json_object_set_new(result, "buffer_bytes", json_integer((json_int_t)bytes));
}

void result_add_note(json_t *result, const char *format, ...) {
    char note[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (!json_object_get(result, "notes"))
        json_object_set_new(result, "notes", json_array());
    json_array_append_new(json_object_get(result, "notes"), text_to_json(note));
}

void result_add_fact(json_t *result, const char *name, double value) {
    if (!json_object_get(result, "facts"))
        json_object_set_new(result, "facts", json_object());
    json_object_set_new(json_object_get(result, "facts"), name, result_number(value));
}

json_t *result_number(double value) {
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}
