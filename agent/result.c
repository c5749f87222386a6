#include "agent/result.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/text.h"

json_t *result_new(const Metric *metric) {
    return json_pack("{ss si ss ss ss ss}", "metric", metric->name, "method", metric->method, "unit",
                     metric->unit, "better", metric->better, "description", metric->description, "status",
                     "ok");
}

json_t *result_without_value(const Metric *metric, const char *status, const char *reason) {
    json_t *result = result_new(metric);
    json_object_set_new(result, "status", json_string(status));
    json_object_set_new(result, "reason", text_to_json(reason));
    return result;
}

json_t *result_of_error(const Metric *metric, const Error *error) {
    const char *status = "failed";
    if (error->kind == ERROR_UNSUPPORTED)
        status = "unsupported";
    else if (error->kind == ERROR_UNAVAILABLE)
        status = "skipped";
    return result_without_value(metric, status, error->message);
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
