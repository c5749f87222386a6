#include "common/documents/document.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/text.h"

#define MAX_DEPTH 64
/* Parsed, an empty object takes a hundred times its two bytes, so the size of a body does not bound the
 * memory. */
#define MAX_CONTAINERS 100000
#define MAX_NAME_BYTES DOCUMENT_MOST_NAME_BYTES
#define MAX_LINE_BYTES 8192
#define MAX_PROSE_BYTES 65536 /* room for a compiler's log */
#define MAX_EXACT_NUMBER ((uint64_t)1 << 53)

#define ONE_OF(...) .choices = NAMES(__VA_ARGS__)

static const Field RUN[] = {
    {"kind", FIELD_CHOICE, .required = true, ONE_OF("run")},
    {"format", FIELD_WHOLE, .required = true, .least = 1, .limit = DOCUMENT_FORMAT},
    {"id", FIELD_UUID, .required = true},
    {"started_at", FIELD_TIME, .required = true},
    {"context", FIELD_OBJECT, .required = false},
    {"disturbed", FIELD_TEXT, .limit = MAX_PROSE_BYTES},
    {"results", FIELD_ARRAY, .required = true, .least = 1, .limit = DOCUMENT_MOST_RESULTS},
    {0},
};

static const Field DEVICE[] = {
    {"uid", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"model", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"type", FIELD_CHOICE, .required = true, ONE_OF("gpu", "cpu", "accelerator", "other")},
    {"platform", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"driver", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"compute_units", FIELD_WHOLE, .limit = INT32_MAX},
    {"memory_bytes", FIELD_WHOLE, .limit = MAX_EXACT_NUMBER},
    {0},
};

/* Checked after DEVICE, whose errors are more precise. */
static const Field WHOLE_DEVICE[] = {{"device", FIELD_OBJECT, .required = true}, {0}};

static const Field RESULT[] = {
    {"metric", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"method", FIELD_WHOLE, .required = true, .least = 1, .limit = INT32_MAX},
    {"unit", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"better", FIELD_CHOICE, .required = true, ONE_OF("higher", "lower")},
    {"status", FIELD_CHOICE, .required = true, ONE_OF("ok", "unsupported", "skipped", "failed", "timeout")},
    {"value", FIELD_NUMBER, .required = false},
    {"low", FIELD_NUMBER, .required = false},
    {"high", FIELD_NUMBER, .required = false},
    {"spread", FIELD_NUMBER, .required = false},
    {"samples", FIELD_NUMBERS, .required = false},
    {"reason", FIELD_TEXT, .limit = MAX_PROSE_BYTES},
    {"description", FIELD_TEXT, .limit = MAX_PROSE_BYTES},
    {0},
};

static const Field ENROLMENT[] = {
    {"kind", FIELD_CHOICE, .required = true, ONE_OF("enroll")},
    {"format", FIELD_WHOLE, .required = true, .least = 1, .limit = DOCUMENT_FORMAT},
    {"host", FIELD_NAME, .required = true, .limit = MAX_NAME_BYTES},
    {"labels", FIELD_OBJECT, .required = false},
    {0},
};

static const Field CHECK_IN[] = {
    {"kind", FIELD_CHOICE, .required = true, ONE_OF("check-in")},
    {"format", FIELD_WHOLE, .required = true, .least = 1, .limit = DOCUMENT_FORMAT},
    {"challenge", FIELD_TEXT, .limit = MAX_NAME_BYTES},
    {"agent", FIELD_TEXT, .limit = MAX_NAME_BYTES},
    {"spooled", FIELD_WHOLE, .limit = INT32_MAX},
    {"daemon", FIELD_OBJECT, .required = false},
    {"notices", FIELD_ARRAY, .limit = DOCUMENT_MOST_ITEMS},
    {"done", FIELD_ARRAY, .limit = DOCUMENT_MOST_ITEMS},
    {"wants", FIELD_ARRAY, .limit = DOCUMENT_MOST_ITEMS},
    {0},
};

static const Field DAEMON[] = {
    {"check_in_s", FIELD_WHOLE, .required = true, .least = 1, .limit = INT32_MAX},
    {"allowed_burn_s", FIELD_WHOLE, .limit = INT32_MAX},
    {"next_run_at", FIELD_TIME, .required = false},
    {"quiet_until", FIELD_TIME, .required = false},
    {0},
};

static const Field NOTICE[] = {
    {"kind", FIELD_NAME, .required = true, .limit = MAX_NAME_BYTES},
    {"subject", FIELD_TEXT, .limit = MAX_LINE_BYTES},
    {"message", FIELD_TEXT, .required = true, .limit = MAX_LINE_BYTES},
    {"since", FIELD_TIME, .required = false},
    {0},
};

static const Field DONE[] = {
    {"id", FIELD_WHOLE, .required = true, .limit = MAX_EXACT_NUMBER},
    {"refusal", FIELD_TEXT, .limit = MAX_LINE_BYTES},
    {0},
};

static const Field ROTATION[] = {
    {"kind", FIELD_CHOICE, .required = true, ONE_OF("rotate")},
    {"format", FIELD_WHOLE, .required = true, .least = 1, .limit = DOCUMENT_FORMAT},
    {"key", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {"proof", FIELD_TEXT, .required = true, .limit = MAX_NAME_BYTES},
    {0},
};

/* Counts brackets and commas outside strings; what is not JSON at all is left to the parser. */
static bool check_extent(const char *body, size_t size, Error *error) {
    long depth = 0, containers = 0, values = 1;
    size_t i = 0;
    for (; i < size && depth <= MAX_DEPTH; i++) {
        char c = body[i];
        if (c == '"')
            for (i++; i < size && body[i] != '"'; i++)
                i += body[i] == '\\';
        bool opens = c == '[' || c == '{';
        containers += opens;
        values += opens || c == ',';
        depth += opens - (c == ']' || c == '}');
    }
    if (depth > MAX_DEPTH)
        return fail_invalid(error, "the body is nested more than %d levels deep, at byte %zu", MAX_DEPTH, i);
    if (containers > MAX_CONTAINERS)
        return fail_invalid(error, "the body holds more than %d objects and arrays", MAX_CONTAINERS);
    return values <= DOCUMENT_MOST_VALUES ||
           fail_invalid(error, "the body holds more than %d values", DOCUMENT_MOST_VALUES);
}

json_t *document_parse(const char *body, size_t size, Error *error) {
    if (!check_extent(body, size, error))
        return NULL;
    /* Escaped NULs and huge integers pass here, so that unknown fields may hold them. */
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY;
    const char *nul = memchr(body, '\0', size); /* jansson accepts one after a number */
    json_error_t problem;
    json_t *document = nul ? NULL : json_loadb(body, size, flags, &problem);
    if (nul)
        error_set(error, ERROR_INVALID, "the body is not JSON: a NUL at byte %td", nul - body);
    else if (!document)
        error_set(error, ERROR_INVALID, "the body is not JSON: %s, at byte %d", problem.text,
                  problem.position);
    return document;
}

static bool check_measured(const json_t *result, const char *path, Error *error) {
    const json_t *value = fields_get(result, "value");
    const json_t *low = fields_get(result, "low"), *high = fields_get(result, "high");
    if (!value)
        return fail_invalid(error, "%s.value: is missing, though the status is \"ok\"", path);
    if (!low != !high)
        return fail_invalid(error, "%s.%s: is missing; an interval has two ends", path, low ? "high" : "low");
    if (low && json_number_value(low) > json_number_value(value))
        return fail_invalid(error, "%s.low: must not be above the value", path);
    if (high && json_number_value(high) < json_number_value(value))
        return fail_invalid(error, "%s.high: must not be below the value", path);
    return true;
}

static bool check_unmeasured(const json_t *result, const char *path, Error *error) {
    static const char *const NUMBERS[] = {"value", "low", "high", "spread"};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (fields_get(result, NUMBERS[i]))
            return fail_invalid(error, "%s.%s: must be left out unless the status is \"ok\"", path,
                                NUMBERS[i]);
    return fields_get(result, "reason") ||
           fail_invalid(error, "%s.reason: is missing, though the status is not \"ok\"", path);
}

static bool check_result(const json_t *results, size_t index, const char **metrics, Error *error) {
    const json_t *result = json_array_get(results, index);
    char path[32];
    snprintf(path, sizeof path, "results[%zu]", index);
    if (!fields_check(result, path, RESULT, error))
        return false;
    metrics[index] = text_field(result, "metric");
    for (size_t i = 0; i < index; i++)
        if (strcmp(metrics[i], metrics[index]) == 0)
            return fail_invalid(error, "%s.metric: repeats results[%zu]", path, i);
    return text_equal(text_field(result, "status"), "ok") ? check_measured(result, path, error)
                                                          : check_unmeasured(result, path, error);
}

bool document_check_run(const json_t *run, Error *error) {
    if (!fields_check(run, "", RUN, error) ||
        !fields_check(json_object_get(run, "device"), "device", DEVICE, error) ||
        !fields_check(run, "", WHOLE_DEVICE, error))
        return false;
    const json_t *results = json_object_get(run, "results");
    const char *metrics[DOCUMENT_MOST_RESULTS];
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!check_result(results, i, metrics, error))
            return false;
    return true;
}

bool document_check_enrolment(const json_t *enrolment, Error *error) {
    return fields_check(enrolment, "", ENROLMENT, error) &&
           document_check_labels(fields_get(enrolment, "labels"), true, error);
}

bool document_check_labels(json_t *labels, bool needs_values, Error *error) {
    json_t *value = NULL;
    const char *key = NULL;
    if (json_object_size(labels) > DOCUMENT_MOST_LABELS)
        return fail_invalid(error, "labels: must be at most %d", DOCUMENT_MOST_LABELS);
    json_object_foreach (labels, key, value) {
        const Field label[] = {{key, FIELD_NAME, .required = needs_values, .limit = MAX_NAME_BYTES}, {0}};
        if (!*key || strlen(key) > MAX_NAME_BYTES || strchr(key, '=') || text_has_controls(key))
            return fail_invalid(error, "labels: a key is 1 to %d bytes, without '=' or control characters",
                                MAX_NAME_BYTES);
        if (!fields_check(labels, "labels", label, error))
            return false;
    }
    return true;
}

static bool check_items(const json_t *document, const char *name, const Field *fields, Error *error) {
    const json_t *items = json_object_get(document, name);
    for (size_t i = 0; i < json_array_size(items); i++) {
        char path[48];
        snprintf(path, sizeof path, "%s[%zu]", name, i);
        if (!fields_check(json_array_get(items, i), path, fields, error))
            return false;
    }
    return true;
}

bool document_check_check_in(const json_t *check_in, Error *error) {
    const json_t *daemon = fields_get(check_in, "daemon");
    return fields_check(check_in, "", CHECK_IN, error) &&
           (!daemon || fields_check(daemon, "daemon", DAEMON, error)) &&
           check_items(check_in, "notices", NOTICE, error) && check_items(check_in, "done", DONE, error);
}

bool document_check_rotation(const json_t *rotation, Error *error) {
    return fields_check(rotation, "", ROTATION, error);
}

char *document_rotation_claim(const char *old_key) {
    return text_format("clfleet key succeeds %s", old_key);
}

char *document_serialise(const json_t *document) {
    return allocated(json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(7)));
}

json_t *document_number(double value) {
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 0x1p53 ? json_integer((json_int_t)value) : json_real(value);
}
