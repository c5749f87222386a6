#include "server/intake/intake.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/fields.h"

Rows *intake_find_host(Store *store, const Seal *seal, Error *error) {
    Rows *host = store_query(store, "find_host", PARAMETERS(seal->key), error);
    if (!host || rows_count(host) > 0)
        return host;
    rows_free(host);
    error_set(error, ERROR_DENIED, INTAKE_UNKNOWN_KEY);
    return NULL;
}

/* Runs a write whose one value says whether it was new. */
static bool commit(Store *store, const char *query, Parameters parameters, bool *is_new, Error *error) {
    Rows *rows = store_query(store, query, parameters, error);
    bool ok = rows;
    *is_new = rows && rows_true(rows, 0, 0);
    rows_free(rows);
    return ok;
}

bool intake_enrolment(Store *store, const Seal *seal, const json_t *enrolment, const Actor *actor,
                      bool *is_new, Error *error) {
    char *labels = json_dumps(fields_get(enrolment, "labels"), JSON_COMPACT); /* NULL if there are none */
    bool ok =
        commit(store, "enrol_host", PARAMETERS(seal->key, text_field(enrolment, "host"), labels, actor->json),
               is_new, error);
    free(labels);
    return ok;
}

char *intake_checked_fields(const json_t *run) {
    static const Field HEALTH[] = {{"health", FIELD_OBJECT, .required = true}, {0}};
    json_t *fields = fields_pick(run, NAMES("id", "device", "context", "disturbed")), *results = json_array(),
           *result = NULL;
    size_t index = 0;
    Timestamp started_at;
    clock_parse(text_field(run, "started_at"), &started_at);
    json_object_set_new(fields, "started_at", json_string(started_at.text));
    json_array_foreach (json_object_get(run, "results"), index, result) {
        json_t *picked = fields_pick(result, NAMES("metric", "method", "unit", "better", "description",
                                                   "status", "value", "low", "high", "spread", "reason"));
        json_object_set_new(picked, "index", json_integer((json_int_t)index));
        json_array_append_new(results, picked);
    }
    json_object_set_new(fields, "results", results);
    /* Readings that cannot be stored are no reason to refuse the run. */
    if (fields_get(run, "health") && fields_check(run, "", HEALTH, &(Error){0}))
        json_object_set(fields, "health", json_object_get(run, "health"));
    char *text = allocated(json_dumps(fields, JSON_COMPACT));
    json_decref(fields);
    return text;
}

bool intake_run(Store *store, const Seal *seal, const Buffer *body, const json_t *run, bool *is_new,
                Error *error) {
    char *fields = intake_checked_fields(run);
    Digest digest = digest_of(body->data, body->size);
    bool ok = commit(store, "ingest_run",
                     PARAMETERS(fields, digest.hex, seal->key, seal->signature, body->data), is_new, error);
    free(fields);
    return ok;
}
