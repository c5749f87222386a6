#include "server/import/load.h"

#include "server/import/spelling.h"
#include "server/store/copy.h"

#define COPY_BYTES (8 * MIB)

typedef struct {
    Batch *batch;
    const char *path;
    const Actor *actor;
    bool is_dry_run, is_checked;
    json_t *summary;
} Load;

static void write_device(const Batch *batch, size_t i, Buffer *rows) {
    const BatchDevice *device = &batch->devices.items[i];
    copy_integer(rows, (int64_t)i);
    copy_text(rows, device->host);
    copy_text(rows, device->uid);
    copy_text(rows, device->platform);
}

static void write_run(const Batch *batch, size_t i, Buffer *rows) {
    const BatchRun *run = &batch->runs.items[i];
    copy_integer(rows, (int64_t)i);
    copy_integer(rows, (int64_t)run->device_number);
    copy_text(rows, run->id.text);
    copy_time(rows, run->time);
    copy_integer(rows, run->identity != NULL);
    copy_text(rows, run->model);
    copy_text(rows, run->driver);
    copy_unless_zero(rows, run->compute_units);
    copy_json(rows, run->context);
    copy_integer(rows, (int64_t)run->line);
}

static void write_measured(const BatchValue *value, Buffer *rows) {
    copy_integer(rows, (int64_t)value->series);
    copy_integer(rows, (int64_t)value->run);
    if (value->failure)
        copy_text(rows, NULL);
    else
        buffer_format(rows, "%.17g\t", value->value);
    copy_text(rows, value->failure ? "failed" : "ok");
    copy_text(rows, value->failure);
    copy_text(rows, !value->failure ? NULL : value->is_wrong ? "wrong_result" : "error");
    copy_integer(rows, (int64_t)value->line);
}

static void write_series(const Batch *batch, size_t i, Buffer *rows) {
    const BatchSeries *series = &batch->series.items[i];
    write_measured(&batch->values.items[series->latest], rows);
    copy_integer(rows, (int64_t)series->device_number);
    copy_text(rows, series->metric);
    copy_integer(rows, series->method);
    copy_text(rows, series->unit);
    copy_text(rows, series->is_lower_better ? "lower" : "higher");
    copy_text(rows, series->area);
    copy_text(rows, series->description);
}

static void write_value(const Batch *batch, size_t i, Buffer *rows) {
    write_measured(&batch->values.items[i], rows);
}

static bool send(Transaction *transaction, const char *query, const Batch *batch, size_t count,
                 void (*write)(const Batch *, size_t, Buffer *), Error *error) {
    Buffer rows = {0};
    for (size_t i = 0; i < count; i++) {
        write(batch, i, &rows);
        copy_end_row(&rows);
        if ((rows.size > COPY_BYTES || i + 1 == count) && !transaction_copy(transaction, query, &rows, error))
            return false;
    }
    return true;
}

/* Up to where it is known which values are new. */
static bool stage(Transaction *transaction, const Load *load, Error *error) {
    static const char *const STEPS[] = {"import_devices", "import_series", "import_drop_known"};
    Batch *batch = load->batch;
    batch_show_progress(batch, "comparing with what is stored");
    bool ok = transaction_execute(transaction, "begin_import", NO_PARAMETERS, error) &&
              spelling_unify(transaction, batch, load->summary, error) &&
              send(transaction, "stage_devices", batch, batch->devices.count, write_device, error) &&
              send(transaction, "stage_runs", batch, batch->runs.count, write_run, error) &&
              send(transaction, "stage_series", batch, batch->series.count, write_series, error) &&
              send(transaction, "stage_values", batch, batch->values.count, write_value, error);
    for (size_t i = 0; ok && i < COUNT_OF(STEPS); i++)
        ok = transaction_execute(transaction, STEPS[i], NO_PARAMETERS, error);
    AUTO(Rows) *added = ok ? transaction_query(transaction, "count_staged", NO_PARAMETERS, error) : NULL;
    return added && json_object_set_new(load->summary, "new", json_integer(rows_integer(added, 0, 0))) == 0;
}

static bool merge(Transaction *transaction, void *context, Error *error) {
    Load *load = context;
    load->is_checked = stage(transaction, load, error);
    if (!load->is_checked || load->is_dry_run)
        return false; /* which rolls it back */
    batch_show_progress(load->batch, "storing");
    AUTO_FREE char *file = text_clean(load->path);
    AUTO(Rows) *record = transaction_query(transaction, "record_import",
                                           PARAMETERS(file, load->batch->format, load->actor->json), error);
    const char *id = record && *rows_text(record, 0, 0) ? rows_text(record, 0, 0) : NULL;
    if (id)
        json_object_set_new(load->summary, "id", json_integer(rows_integer(record, 0, 0)));
    return record && transaction_execute(transaction, "import_runs", NO_PARAMETERS, error) &&
           transaction_execute(transaction, "import_values", PARAMETERS(id), error) &&
           transaction_execute(transaction, "import_ranks", NO_PARAMETERS, error);
}

/* Apart from the rest, so that their lock does not hold up an agent that needs a new month meanwhile. */
static bool ensure_partitions(Store *store, const Batch *batch, Error *error) {
    AUTO(json_t) *months = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < batch->runs.count; i++) {
        Timestamp time = clock_format(batch->runs.items[i].time);
        size_t length = sizeof "2026-12" - 1;
        ok = json_object_getn(months, time.text, length) ||
             store_execute(store, "ensure_partition", PARAMETERS(time.text), error);
        json_object_setn_new(months, time.text, length, json_null());
    }
    return ok;
}

static json_t *to_array(const Texts *sentences) {
    json_t *items = json_array();
    for (size_t i = 0; i < sentences->count; i++)
        json_array_append_new(items, text_to_json(sentences->items[i]));
    return items;
}

static json_t *describe(const Load *load) {
    const Batch *batch = load->batch;
    Moment first = END_OF_TIME, last = 0;
    json_int_t failures = 0;
    for (size_t i = 0; i < batch->runs.count; i++) {
        first = batch->runs.items[i].time < first ? batch->runs.items[i].time : first;
        last = batch->runs.items[i].time > last ? batch->runs.items[i].time : last;
    }
    for (size_t i = 0; i < batch->values.count; i++)
        failures += batch->values.items[i].failure != NULL;
    json_t *summary = json_pack("{so sn ss sb sI sI sI sI ss ss so so}", "file", text_to_json(load->path),
                                "id", "format", batch->format, "dry_run", load->is_dry_run, "measurements",
                                (json_int_t)batch->values.count, "failures", failures, "runs",
                                (json_int_t)batch->runs.count, "devices", (json_int_t)batch->devices.count,
                                "from", clock_format(first).text, "to", clock_format(last).text, "skipped",
                                to_array(&batch->skipped), "warnings", to_array(&batch->warnings));
    json_object_update(summary, load->summary);
    return summary;
}

json_t *load_batch(Store *store, Batch *batch, const char *path, const Actor *actor, bool is_dry_run,
                   Error *error) {
    AUTO(json_t) *summary = json_object();
    Load load = {batch, path, actor, is_dry_run, .summary = summary};
    bool ok =
        (is_dry_run || ensure_partitions(store, batch, error)) && store_transact(store, merge, &load, error);
    return ok || (is_dry_run && load.is_checked) ? describe(&load) : NULL;
}
