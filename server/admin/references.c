#include "server/admin/references.h"

#include "common/documents/document.h"
#include "server/refresh/pass.h"

#define MODEL                                                                                                \
    { "model", FIELD_TEXT, .required = true, .limit = ACT_MOST_NAME_BYTES }

/* The columns of survey_reference. */
enum {
    DEVICES,
    PICKED,
    UNITS,
    MODELS
};

/* Each but `warnings` is NULL where it is not given. */
typedef struct {
    const char *model, *host, *label, *file;
    const json_t *figures;
    json_t *warnings;
} Reference;

PRINTF_LIKE(2) static void warn(const Reference *reference, const char *format, ...) {
    char text[2048];
    text_store_arguments(text, format);
    json_array_append_new(reference->warnings, text_to_json(text));
}

/* A value in another unit would judge nothing, and all would seem well. `units` has those of each metric. */
static bool check_figures(const Reference *reference, const json_t *units, Error *error) {
    size_t known = 0;
    for (size_t i = 0; i < json_array_size(reference->figures); i++) {
        const json_t *figure = json_array_get(reference->figures, i),
                     *own = json_object_get(units, text_field(figure, "metric"));
        bool fits = false;
        for (size_t j = 0; j < json_array_size(own); j++)
            fits |= json_equal(json_array_get(own, j), json_object_get(figure, "unit"));
        if (own && !fits)
            return fail_as(error, ERROR_CONFLICT, "%s: %s is in %s, but %s is measured in %s",
                           reference->file, text_field(figure, "metric"), text_field(figure, "unit"),
                           reference->model, json_string_value(json_array_get(own, 0)));
        if (!own)
            warn(reference, "%s has no result for %s yet, so that value judges nothing", reference->model,
                 text_field(figure, "metric"));
        known += fits;
    }
    return known > 0 || fail_as(error, ERROR_CONFLICT, "%s: none of its metrics has been measured on %s",
                                reference->file, reference->model);
}

/* A file may be pinned before the first device arrives. */
static bool check_against_fleet(Store *store, const Reference *reference, Error *error) {
    AUTO(Rows) *rows = store_query(store, "survey_reference",
                                   PARAMETERS(reference->model, reference->host, reference->label), error);
    if (!rows)
        return false;
    AUTO(json_t) *units = json_loads(rows_text(rows, 0, UNITS), 0, NULL);
    bool ok = true;
    if (rows_integer(rows, 0, DEVICES) == 0 && reference->figures)
        warn(reference, "no device has the model '%s' yet, so it judges nothing for now; the models are: %s",
             reference->model, rows_text(rows, 0, MODELS));
    else if (rows_integer(rows, 0, DEVICES) == 0)
        ok = fail_as(error, ERROR_ABSENT, "no device has the model '%s'; the models are: %s",
                     reference->model, rows_text(rows, 0, MODELS));
    else if (reference->figures)
        ok = check_figures(reference, units, error);
    else if (rows_integer(rows, 0, PICKED) == 0)
        ok = fail_as(error, ERROR_ABSENT, "no host with that %s has a device of the model '%s'",
                     reference->host ? "name" : "label", reference->model);
    return ok;
}

static bool check_values(json_t *values, Error *error) {
    static const Field VALUE[] = {{"metric", FIELD_TEXT, .required = true, .limit = ACT_MOST_NAME_BYTES},
                                  {"method", FIELD_WHOLE, .required = true, .limit = INT32_MAX},
                                  {"unit", FIELD_TEXT, .required = true, .limit = ACT_MOST_NAME_BYTES},
                                  {"value", FIELD_NUMBER, .required = true},
                                  {0}};
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *item = json_array_get(values, i);
        AUTO_FREE char *path = text_format("values[%zu]", i);
        if (!fields_check(item, path, VALUE, error))
            return false;
        if (json_number_value(json_object_get(item, "value")) == 0)
            return fail_invalid(error, "%s.value: must be above 0", path);
        json_t *kept = fields_pick(item, NAMES("metric", "unit", "value"));
        json_object_set_new(kept, "method",
                            document_number(json_number_value(json_object_get(item, "method"))));
        json_array_set_new(values, i, kept);
    }
    return true;
}

static bool check_body(const Call *call, Error *error) {
    static const Field BODY[] = {MODEL,
                                 {"host", FIELD_TEXT, .limit = ACT_MOST_NAME_BYTES},
                                 {"label", FIELD_OBJECT, .required = false},
                                 {"file", FIELD_TEXT, .limit = ACT_MOST_NOTE_BYTES},
                                 {"values", FIELD_ARRAY, .least = 1, .limit = REFERENCES_MOST_VALUES},
                                 {"tolerance", FIELD_NUMBER, .required = false},
                                 {0}};
    json_t *label = fields_get(call->body, "label"), *values = fields_get(call->body, "values");
    const json_t *tolerance = fields_get(call->body, "tolerance");
    if (!act_check(call, BODY, error) || !document_check_labels(label, true, error) ||
        !check_values(values, error))
        return false;
    if (!!fields_get(call->body, "host") + !!label + !!values != 1 ||
        !values != !fields_get(call->body, "file") || (label && json_object_size(label) == 0))
        return fail_invalid(error,
                            "a reference needs exactly one of a host, a label, or a file with its values");
    return !tolerance ||
           (json_number_value(tolerance) >= REFERENCES_LEAST_TOLERANCE &&
            json_number_value(tolerance) <= REFERENCES_MOST_TOLERANCE) ||
           fail_invalid(error, "tolerance: must be a fraction from %g to %g", REFERENCES_LEAST_TOLERANCE,
                        REFERENCES_MOST_TOLERANCE);
}

json_t *references_set(const Call *call, Error *error) {
    if (!check_body(call, error) || !pass_run(call->store, PASS_FINDINGS, error))
        return NULL;
    const json_t *body = call->body;
    AUTO(json_t) *warnings = json_array();
    AUTO_FREE char *label = json_dumps(fields_get(body, "label"), 0),
                   *values = json_dumps(fields_get(body, "values"), JSON_REAL_PRECISION(15)),
                   *tolerance =
                       json_dumps(fields_get(body, "tolerance"), JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    const Reference reference = {text_field(body, "model"), text_field(body, "host"),   label,
                                 text_field(body, "file"),  fields_get(body, "values"), warnings};
    json_t *reply = check_against_fleet(call->store, &reference, error)
                        ? act_run(call, "set_reference",
                                  PARAMETERS(reference.model, reference.host, label, reference.file, values,
                                             tolerance, call->actor->json),
                                  "model", error)
                        : NULL;
    if (reply)
        json_object_set(reply, "warnings", warnings);
    return act_settle(call, reply, error);
}

json_t *references_remove(const Call *call, Error *error) {
    static const Field BODY[] = {MODEL, {0}};
    if (!act_check(call, BODY, error))
        return NULL;
    const char *model = text_field(call->body, "model");
    json_t *reply = act_run(call, "remove_reference", PARAMETERS(model, call->actor->json), "model", error);
    if (!reply && error->kind == ERROR_ABSENT)
        error_set(error, ERROR_ABSENT, "the model '%s' has no reference", model);
    return act_settle(call, reply, error);
}
