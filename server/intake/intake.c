#include "server/intake/intake.h"

#include <math.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "server/store/arrays.h"

/* Of each of a run's descriptions. An agent's have under 50 fields, and under 2 KiB. See also
 * sql/functions/within_limits.sql. */
#define MOST_FIELDS 500
#define MOST_KIB 16

Rows *intake_find_host(Store *store, const Seal *seal, Error *error) {
    Rows *host = store_query(store, "find_host", PARAMETERS(seal->key), error);
    if (!host || rows_count(host) > 0)
        return host;
    rows_free(host);
    return fail_null(error, ERROR_DENIED, INTAKE_UNKNOWN_KEY);
}

/* Runs a write whose one value says whether it was new. */
static bool commit(Store *store, const char *query, Parameters parameters, bool *is_new, Error *error) {
    AUTO(Rows) *rows = store_query(store, query, parameters, error);
    *is_new = rows && rows_true(rows, 0, 0);
    return rows;
}

bool intake_enrolment(Store *store, const Seal *seal, const json_t *enrolment, const Actor *actor,
                      bool *is_new, Error *error) {
    AUTO_FREE char *labels =
        json_dumps(fields_get(enrolment, "labels"), JSON_COMPACT); /* NULL if there are none */
    return commit(store, "enrol_host",
                  PARAMETERS(seal->key, text_field(enrolment, "host"), labels, actor->json), is_new, error);
}

json_t *intake_run_fields(const json_t *run) {
    static const Field HEALTH[] = {{"health", FIELD_OBJECT, .required = true}, {0}};
    json_t *fields = fields_pick(run, NAMES("id", "device", "context", "disturbed"));
    Timestamp started_at;
    clock_parse(text_field(run, "started_at"), &started_at);
    json_object_set_new(fields, "started_at", json_string(started_at.text));
    /* Readings that cannot be stored are no reason to refuse the run. */
    if (fields_get(run, "health") && fields_check(run, "", HEALTH, &(Error){0}))
        json_object_set(fields, "health", json_object_get(run, "health"));
    return fields;
}

typedef struct {
    size_t fields;
    double bytes;
} Extent;

/* PostgreSQL writes a number with all of its zeros. Documents are only so deep, and it stops at the limit. */
static void measure(json_t *value, Extent *extent) { // NOLINT(misc-no-recursion)
    double number = fabs(json_number_value(value));
    const char *key = NULL;
    json_t *inner = NULL;
    extent->bytes += (double)json_string_length(value) + (number > 0 ? fabs(log10(number)) : 0);
    extent->fields += json_object_size(value) + json_array_size(value);
    if (extent->fields > MOST_FIELDS)
        return;
    json_object_foreach (value, key, inner) {
        extent->bytes += (double)strlen(key);
        measure(inner, extent);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        measure(json_array_get(value, i), extent);
}

static bool check_limits(const json_t *fields, Error *error) {
    for (const char *const *name = NAMES("device", "context", "health"); *name; name++) {
        Extent extent = {0};
        measure(json_object_get(fields, *name), &extent);
        if (extent.fields > MOST_FIELDS)
            return fail_invalid(
                error, "%s: may have %d fields, where those inside others and the items of arrays count too",
                *name, MOST_FIELDS);
        if (extent.bytes > MOST_KIB * 1024)
            return fail_invalid(error, "%s: may have %d KiB of names and values", *name, MOST_KIB);
    }
    return true;
}

bool intake_run(Store *store, const Sealed *sealed, const Digest *digest, const json_t *run, bool *is_new,
                Error *error) {
    static const char *const TEXTS[] = {INTAKE_RESULT_TEXTS}, *const NUMBERS[] = {INTAKE_RESULT_NUMBERS};
    /* Format 1 lets a result hold anything under these names, so what is no code is ignored. */
    static const char *const CODES[] = {"area", "reason_code"};
    enum {
        FIRST_COLUMN = 5,
        FIRST_NUMBER = COUNT_OF(TEXTS) + COUNT_OF(CODES),
        COLUMNS = FIRST_NUMBER + COUNT_OF(NUMBERS)
    };
    const json_t *results = json_object_get(run, "results");
    AUTO(json_t) *fields = intake_run_fields(run);
    if (!check_limits(fields, error))
        return false;
    AUTO_FREE char *text = allocated(json_dumps(fields, JSON_COMPACT));
    const char *values[FIRST_COLUMN + COLUMNS] = {text, digest->hex, sealed->seal.key, sealed->seal.signature,
                                                  sealed->body.data};
    int sizes[COUNT_OF(values)] = {[FIRST_COLUMN - 1] = (int)sealed->body.size};
    Buffer columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        columns[i] = i < COUNT_OF(TEXTS) ? arrays_of_texts(results, TEXTS[i])
                     : i < FIRST_NUMBER  ? arrays_of_codes(results, CODES[i - COUNT_OF(TEXTS)])
                                         : arrays_of_numbers(results, NUMBERS[i - FIRST_NUMBER]);
        values[FIRST_COLUMN + i] = columns[i].data;
        sizes[FIRST_COLUMN + i] = (int)columns[i].size;
    }
    bool ok =
        commit(store, "ingest_run", (Parameters){values, COUNT_OF(values), .sizes = sizes}, is_new, error);
    for (size_t i = 0; i < COLUMNS; i++)
        buffer_free(&columns[i]);
    return ok;
}
