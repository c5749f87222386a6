/* clpeak 2's JSON and CSV: one flat entry for each figure. */
#include <stdio.h>
#include <string.h>

#include "server/import/clpeak.h"
#include "server/import/source.h"
#include "server/import/table.h"

enum {
    VERSION,
    BACKEND,
    TEST,
    PLATFORM,
    DEVICE,
    DRIVER,
    METRIC,
    UNIT,
    STATUS,
    VALUE,
    REASON,
    FIELD_COUNT
};

static const char *const FIELDS[] = {"format_version", "backend", "test",   "platform", "device", "driver",
                                     "metric",         "unit",    "status", "value",    "reason", NULL};

typedef struct {
    Clpeak *clpeak;
    char *device;  /* as the last entry gave it */
    json_t *names; /* of its figures so far */
} Reader;

/* Nothing marks where one of two twins ends, except that a figure comes again. */
static bool add_entry(Reader *reader, const char *const *fields, size_t line, Error *error) {
    Clpeak *clpeak = reader->clpeak;
    char *device =
        text_format("%s\n%s\n%s\n%s", fields[BACKEND], fields[PLATFORM], fields[DEVICE], fields[DRIVER]);
    AUTO_FREE char *name = text_format("%s\n%s", fields[TEST], fields[METRIC]);
    bool ok = text_equal(fields[VERSION], "2") ||
              fail_invalid(error, "clpeak's format '%s' is not known", fields[VERSION]);
    if (ok && (!text_equal(device, reader->device) || json_object_get(reader->names, name))) {
        ok = clpeak_start_device(clpeak, fields[PLATFORM], fields[DEVICE], line, error);
        clpeak_set_driver(clpeak, fields[DRIVER]);
        json_object_clear(reader->names);
    }
    json_object_set_new_nocheck(reader->names, name, json_null());
    free(reader->device);
    reader->device = device;
    if (ok && *fields[STATUS] && !text_equal(fields[STATUS], "ok"))
        clpeak_skip(clpeak, fields[TEST], fields[METRIC], fields[*fields[REASON] ? REASON : STATUS], line);
    else if (ok)
        clpeak_add_figure(clpeak, fields[TEST], fields[METRIC], fields[UNIT], fields[VALUE], line);
    return ok;
}

static Reader reader_new(Clpeak *clpeak) {
    clpeak->method = 2;
    return (Reader){.clpeak = clpeak, .names = json_object()};
}

static void reader_free(Reader *reader) {
    free(reader->device);
    json_decref(reader->names);
}

static bool add_row(void *context, const Row *row, Error *error) {
    const char *fields[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = row_cell(row, i);
    return add_entry(context, fields, row->line, error);
}

bool clpeak_read_csv(Clpeak *clpeak, const char *text, Error *error) {
    Reader reader = reader_new(clpeak);
    Table table;
    /* Only its first three names set it apart from clfleet's own format. */
    bool ok =
        table_find(text, FIELDS, PLATFORM, &table, error) && table_each(&table, add_row, &reader, error);
    texts_free(&table.header);
    reader_free(&reader);
    return ok;
}

static void add_properties(Clpeak *clpeak, const json_t *devices, const char *const *fields) {
    for (size_t i = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i), *properties = json_object_get(device, "props");
        if (!text_equal(text_field(device, "platform"), fields[PLATFORM]) ||
            !text_equal(text_field(device, "device"), fields[DEVICE]))
            continue;
        for (size_t j = 0; j < json_array_size(properties); j++) {
            const json_t *property = json_array_get(properties, j);
            if (text_field(property, "k") && text_field(property, "v"))
                clpeak_set_property(clpeak, text_field(property, "k"), text_field(property, "v"));
        }
    }
}

static bool add_object(Reader *reader, const json_t *document, const json_t *entry, Error *error) {
    const char *fields[FIELD_COUNT];
    char version[32], value[32] = "";
    for (size_t i = 0; i < FIELD_COUNT; i++)
        fields[i] = text_field(entry, FIELDS[i]) ? text_field(entry, FIELDS[i]) : "";
    snprintf(version, sizeof version, "%g", json_number_value(json_object_get(document, "format_version")));
    if (json_is_number(json_object_get(entry, "value")))
        snprintf(value, sizeof value, "%.15g", json_number_value(json_object_get(entry, "value")));
    fields[VERSION] = version;
    fields[VALUE] = value;
    if (!add_entry(reader, fields, 0, error))
        return false;
    add_properties(reader->clpeak, json_object_get(document, "devices"), fields);
    return true;
}

bool clpeak_read_json(Clpeak *clpeak, const char *text, Error *error) {
    json_error_t problem;
    AUTO_FREE char *mended = source_without_bare_words(text, "\"value\":", "", "-infa()d");
    AUTO(json_t) *document = json_loads(mended, JSON_DECODE_INT_AS_REAL, &problem);
    json_t *entries = json_object_get(document, "entries");
    Reader reader = reader_new(clpeak);
    bool ok = (document || fail_invalid(error, "line %d: is not JSON: %s", problem.line, problem.text)) &&
              (json_is_array(entries) ||
               fail_as(error, ERROR_ABSENT, "is JSON, but not clpeak's: it has no \"entries\""));
    for (size_t i = 0; ok && i < json_array_size(entries); i++)
        ok = add_object(&reader, document, json_array_get(entries, i), error) ||
             fail_within(error, "entries[%zu]", i);
    reader_free(&reader);
    return ok;
}
