#include "server/import/load.h"

#include "server/store/copy.h"

#define COPY_BYTES (8 * MIB)

typedef struct {
    const Batch *batch;
    const char *path;
    const Actor *actor;
    size_t added;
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
    buffer_format(rows, "%.17g\t", value->value);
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

static bool log_import(Transaction *transaction, const Load *load, Error *error) {
    AUTO(json_t) *subject =
        json_pack("{so sI}", "file", text_to_json(load->path), "measurements", (json_int_t)load->added);
    AUTO_FREE char *text = allocated(json_dumps(subject, 0));
    return transaction_execute(transaction, "audit", PARAMETERS(load->actor->json, "import", text), error);
}

static bool merge(Transaction *transaction, void *context, Error *error) {
    static const char *const STEPS[] = {"import_devices", "import_series", "import_drop_known",
                                        "import_runs"};
    Load *load = context;
    const Batch *batch = load->batch;
    bool ok = transaction_execute(transaction, "begin_import", NO_PARAMETERS, error) &&
              send(transaction, "stage_devices", batch, batch->devices.count, write_device, error) &&
              send(transaction, "stage_runs", batch, batch->runs.count, write_run, error) &&
              send(transaction, "stage_series", batch, batch->series.count, write_series, error) &&
              send(transaction, "stage_values", batch, batch->values.count, write_value, error);
    for (size_t i = 0; ok && i < COUNT_OF(STEPS); i++)
        ok = transaction_execute(transaction, STEPS[i], NO_PARAMETERS, error);
    AUTO(Rows) *added = ok ? transaction_query(transaction, "import_values", NO_PARAMETERS, error) : NULL;
    ok = added;
    load->added = ok ? (size_t)rows_integer(added, 0, 0) : 0;
    return ok && transaction_execute(transaction, "import_ranks", NO_PARAMETERS, error) &&
           log_import(transaction, load, error);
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

static json_t *describe(const Load *load) {
    const Batch *batch = load->batch;
    Moment first = END_OF_TIME, last = 0;
    for (size_t i = 0; i < batch->runs.count; i++) {
        first = batch->runs.items[i].time < first ? batch->runs.items[i].time : first;
        last = batch->runs.items[i].time > last ? batch->runs.items[i].time : last;
    }
    json_t *skipped = json_array();
    for (size_t i = 0; i < batch->skipped.count; i++)
        json_array_append_new(skipped, text_to_json(batch->skipped.items[i]));
    return json_pack("{so sI sI sI sI ss ss so}", "file", text_to_json(load->path), "measurements",
                     (json_int_t)batch->values.count, "new", (json_int_t)load->added, "runs",
                     (json_int_t)batch->runs.count, "devices", (json_int_t)batch->devices.count, "from",
                     clock_format(first).text, "to", clock_format(last).text, "skipped", skipped);
}

json_t *load_batch(Store *store, const Batch *batch, const char *path, const Actor *actor, Error *error) {
    Load load = {.batch = batch, .path = path, .actor = actor};
    return ensure_partitions(store, batch, error) && store_transact(store, merge, &load, error)
               ? describe(&load)
               : NULL;
}
