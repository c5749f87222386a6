#include "server/import/spelling.h"

#include <string.h>

#include "common/documents/fields.h"
#include "common/units.h"
#include "server/import/names.h"

typedef struct {
    Batch *batch;
    Names names[NAME_KINDS];
    json_t *measures; /* under measure_key: each `unit` and `is_lower` that is stored, the most used first */
    bool has_changes;
} Speller;

/* Devices are compared only where all of this is the same, and their unit and direction. */
static char *measure_key(const char *model, const char *platform, const char *metric, long long method) {
    return text_format("%s\n%s\n%s\n%lld", model, platform, metric, method);
}

static bool load_stored(Transaction *transaction, Speller *speller, Error *error) {
    AUTO(json_t) *hosts = json_array();
    for (size_t i = 0; i < speller->batch->devices.count; i++)
        json_array_append_new(hosts, json_string(speller->batch->devices.items[i].host));
    AUTO_FREE char *listed = allocated(json_dumps(hosts, 0));
    AUTO(Rows) *names = transaction_query(transaction, "list_stored_names", PARAMETERS(listed), error),
               *measures = names
                               ? transaction_query(transaction, "list_stored_measures", NO_PARAMETERS, error)
                               : NULL;
    for (size_t row = 0; row < rows_count(names); row++)
        json_object_set_new(speller->names[rows_integer(names, row, 0)].stored, rows_text(names, row, 1),
                            json_null());
    for (size_t row = 0; row < rows_count(measures); row++) {
        AUTO_FREE char *key = measure_key(rows_text(measures, row, 0), rows_text(measures, row, 1),
                                          rows_text(measures, row, 2), rows_integer(measures, row, 3));
        json_object_set_new(speller->names[NAME_METRIC].stored, rows_text(measures, row, 2), json_null());
        json_object_update_missing_new(speller->measures, json_pack("{s[]}", key));
        json_array_append_new(json_object_get(speller->measures, key),
                              json_pack("{ss sb}", "unit", rows_text(measures, row, 4), "is_lower",
                                        rows_true(measures, row, 5)));
    }
    return measures;
}

static char *device_name(const Speller *speller, const BatchDevice *device) {
    return text_format("%s\n%s", names_spelling(&speller->names[NAME_HOST], device->host), device->uid);
}

/* Two metrics of one run are two, however alike: size.4m and size.4M. */
static void keep_neighbours_apart(const Batch *batch, Names *metrics) {
    AUTO(json_t) *first = json_object(), *doubtful = json_object(), *seen = json_object();
    const char *name = NULL;
    const json_t *uses = NULL;
    json_object_foreach (metrics->offered, name, uses) {
        AUTO_FREE char *key = names_key(NAME_METRIC, name);
        if (text_field(first, key))
            json_object_update_new(doubtful, json_pack("{ss ss}", name, key, text_field(first, key), key));
        json_object_set_new(first, key, json_string(name));
    }
    for (size_t i = 0; json_object_size(doubtful) && i < batch->values.count; i++) {
        name = batch->series.items[batch->values.items[i].series].metric;
        if (!text_field(doubtful, name))
            continue;
        AUTO_FREE char *place = text_format("%zu %s", batch->values.items[i].run, text_field(doubtful, name));
        if (text_field(seen, place) && !text_equal(text_field(seen, place), name))
            json_object_update_new(metrics->exact, json_pack("{sn sn}", name, text_field(seen, place)));
        json_object_set_new(seen, place, json_string(name));
    }
}

static void settle_names(Speller *speller, json_t *news) {
    static const char *const FIELDS[NAME_KINDS] = {
        [NAME_HOST] = "new_hosts", [NAME_MODEL] = "new_models", [NAME_METRIC] = "new_metrics"};
    Batch *batch = speller->batch;
    for (NameKind kind = 0; kind < NAME_KINDS; kind++) {
        Names *names = &speller->names[kind];
        for (size_t i = 0; kind <= NAME_PLATFORM && i < batch->devices.count; i++) {
            const BatchDevice *device = &batch->devices.items[i];
            AUTO_FREE char *name = device_name(speller, device);
            names_offer(names, kind == NAME_HOST     ? device->host
                               : kind == NAME_DEVICE ? name
                                                     : device->platform);
        }
        for (size_t i = 0; kind == NAME_MODEL && i < batch->runs.count; i++)
            names_offer(names, batch->runs.items[i].model);
        for (size_t i = 0; kind == NAME_METRIC && i < batch->series.count; i++)
            names_offer(names, batch->series.items[i].metric);
        if (kind == NAME_METRIC)
            keep_neighbours_apart(batch, names);
        AUTO(json_t) *fresh = names_settle(names, &batch->warnings);
        if (FIELDS[kind])
            json_object_set(news, FIELDS[kind], fresh);
        speller->has_changes |= json_object_size(names->changes) > 0;
    }
}

static bool copy_run(const Speller *speller, const BatchRun *old, Batch *fresh, size_t *number,
                     Error *error) {
    const Names *names = speller->names;
    AUTO_FREE char *name = device_name(speller, &old->device);
    BatchRun run = *old;
    run.device = (BatchDevice){names_spelling(&names[NAME_HOST], old->device.host),
                               strchr(names_spelling(&names[NAME_DEVICE], name), '\n') + 1,
                               names_spelling(&names[NAME_PLATFORM], old->device.platform)};
    run.model = names_spelling(&names[NAME_MODEL], old->model);
    return (batch_add_run(fresh, run, number, error) || fail_within(error, "line %zu", old->line)) &&
           json_object_update_missing(fresh->runs.items[*number].context, old->context) == 0;
}

/* Builds the batch again, since two of its devices, runs or series may now be one. */
static bool respell(const Speller *speller, Error *error) {
    Batch *old = speller->batch, fresh = batch_new();
    AUTO_FREE size_t *numbers = array_of(size_t, old->runs.count);
    bool ok = true;
    for (size_t i = 0; ok && i < old->runs.count; i++)
        ok = copy_run(speller, &old->runs.items[i], &fresh, &numbers[i], error);
    for (size_t i = 0; ok && i < old->values.count; i++) {
        BatchValue value = old->values.items[i];
        BatchSeries series = old->series.items[value.series];
        series.metric = names_spelling(&speller->names[NAME_METRIC], series.metric);
        series.line = value.line;
        value.run = numbers[value.run];
        ok = batch_add_result(&fresh, series, value, error) || fail_within(error, "line %zu", value.line);
    }
    batch_take_over(old, &fresh);
    return (ok && batch_settle(old, error)) || fail_within(error, "once each name has one spelling");
}

static char *measure_of(const Batch *batch, const BatchSeries *series) {
    const BatchRun *run = &batch->runs.items[batch->values.items[series->latest].run];
    return measure_key(run->model, run->device.platform, series->metric, series->method);
}

static const json_t *find_way(const json_t *ways, const BatchSeries *series,
                              bool (*is_same)(const char *, const char *)) {
    for (size_t i = 0; i < json_array_size(ways); i++) {
        const json_t *way = json_array_get(ways, i);
        if (is_same(text_field(way, "unit"), series->unit) &&
            json_is_true(json_object_get(way, "is_lower")) == series->is_lower_better)
            return way;
    }
    return NULL;
}

/* A measure that is not stored goes by its first series in the file. */
static bool unify_unit(const Speller *speller, BatchSeries *series, Error *error) {
    Batch *batch = speller->batch;
    AUTO_FREE char *key = measure_of(batch, series);
    if (!json_object_get(speller->measures, key))
        json_object_set_new(speller->measures, key,
                            json_pack("[{ss sb sI}]", "unit", series->unit, "is_lower",
                                      series->is_lower_better, "line", (json_int_t)series->line));
    const json_t *ways = json_object_get(speller->measures, key), *first = json_array_get(ways, 0);
    const json_t *exact = find_way(ways, series, text_equal),
                 *way = exact ? exact : find_way(ways, series, unit_is_same);
    if (exact == first)
        return true;
    AUTO_FREE char *where = fields_integer(first, "line")
                                ? text_format("in line %lld", fields_integer(first, "line"))
                                : text_copy("stored");
    if (!way)
        return fail_as(
            error, ERROR_CONFLICT,
            "line %zu: this model's %s at method %lld is %s in %s, %s is better, and here in %s, %s is "
            "better; a change needs a new method",
            series->line, series->metric, series->method, where, text_field(first, "unit"),
            json_is_true(json_object_get(first, "is_lower")) ? "lower" : "higher", series->unit,
            series->is_lower_better ? "lower" : "higher");
    AUTO_FREE char *warning =
        exact
            ? text_format("%s is stored both in '%s' and in '%s', and devices are compared only within each",
                          series->metric, series->unit, text_field(first, "unit"))
            : text_format("the unit '%s' is read as '%s'", series->unit, text_field(way, "unit"));
    if (!texts_have(&batch->warnings, warning))
        texts_add(&batch->warnings, text_copy(warning));
    series->unit = batch_keep(batch, text_field(way, "unit"));
    return true;
}

bool spelling_unify(Transaction *transaction, Batch *batch, json_t *news, Error *error) {
    AUTO(json_t) *measures = json_object();
    Speller speller = {batch, .measures = measures};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        speller.names[kind] = names_new(kind);
    bool ok = load_stored(transaction, &speller, error);
    if (ok)
        settle_names(&speller, news);
    ok = ok && (!speller.has_changes || respell(&speller, error));
    for (size_t i = 0; ok && i < batch->series.count; i++)
        ok = unify_unit(&speller, &batch->series.items[i], error);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        names_free(&speller.names[kind]);
    return ok;
}
