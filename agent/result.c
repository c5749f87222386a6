#include "agent/result.h"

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

void result_add_note(json_t *result, const char *note) {
    if (!json_object_get(result, "notes"))
        json_object_set_new(result, "notes", json_array());
    json_array_append_new(json_object_get(result, "notes"), text_to_json(note));
}
