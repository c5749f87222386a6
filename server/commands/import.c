#include <stdio.h>

#include "common/documents/sealed.h"
#include "common/os/log.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/print.h"
#include "server/import/carried.h"
#include "server/import/file.h"
#include "server/import/load.h"
#include "server/import/numbers.h"
#include "server/refresh/pass.h"

#define VALUES_FOR_NEW_STATISTICS 5000

typedef struct {
    const Settings *settings;
    ImportOptions options;
    Store *store; /* opened by the first file that can be read */
    size_t added, refused;
} Import;

static bool read_options(const Settings *settings, ImportOptions *options, Error *error) {
    const char *order = settings_get(settings, "date-order");
    const char *time = settings_get(settings, "time");
    *options = (ImportOptions){.encoding = settings_get(settings, "encoding"),
                               .host = settings_get(settings, "host"),
                               .has_time = time,
                               .date_order = text_index(order, DATE_ORDER_NAMES)};
    if (!numbers_read_option(settings_get(settings, "decimal"), &options->decimal_mark, error))
        return false;
    if (order && options->date_order == DATES_UNKNOWN)
        return fail_invalid(error, "--date-order must be dmy, mdy or ymd");
    DateOrder of_time = time && !order ? dates_evident_order(time) : options->date_order;
    return !time || dates_read(time, of_time, &options->time, error) || fail_within(error, "--time");
}

static void report(const char *path, const Batch *batch, size_t added) {
    Moment first = END_OF_TIME, last = 0;
    for (size_t i = 0; i < batch->runs.count; i++) {
        first = batch->runs.items[i].time < first ? batch->runs.items[i].time : first;
        last = batch->runs.items[i].time > last ? batch->runs.items[i].time : last;
    }
    AUTO_FREE char *name = text_clean(path);
    printf("%s: %zu measurements, %zu of them new, in %zu run%s of %zu device%s, from %.10s to %.10s; %zu "
           "skipped\n",
           name, batch->values.count, added, batch->runs.count, text_plural(batch->runs.count),
           batch->devices.count, text_plural(batch->devices.count), clock_format(first).text,
           clock_format(last).text, batch->skipped.count);
    if (last > time(NULL) * SECOND + DAY)
        log_warning("%s: holds runs from the future, which count as the latest until then", path);
}

static bool open_database(Import *import, Error *error) {
    return (import->store = database_open(import->settings, error));
}

/* A file that is refused does not stop the others. */
static bool refuse(Import *import, const char *path, const Error *refusal, Error *error) {
    if (import->settings->operands.count == 1)
        return fail(error, "%s: %s", path, refusal->message);
    log_error("%s: %s", path, refusal->message);
    import->refused++;
    return true;
}

static bool import_results(Import *import, const char *path, Error *error) {
    Batch batch = batch_new();
    Error refusal;
    size_t added = 0;
    bool is_read = file_read_batch(path, &import->options, &batch, &refusal);
    for (size_t i = 0; i < batch.skipped.count; i++)
        log_warning("%s: %s", path, batch.skipped.items[i]);
    bool ok = !is_read || open_database(import, error);
    if (ok && is_read && load_batch(import->store, &batch, path, &added, &refusal)) {
        report(path, &batch, added);
        import->added += added;
    } else {
        ok = ok && refuse(import, path, &refusal, error);
    }
    batch_free(&batch);
    return ok;
}

static bool import_carried(Import *import, const char *path, Error *error) {
    if (!open_database(import, error))
        return false;
    Error refusal;
    AUTO_FREE char *line = carried_import(import->store, path, &refusal);
    if (!line)
        return refuse(import, path, &refusal, error);
    print_line("%s: %s", path, line);
    return true;
}

static bool import_file(Import *import, const char *path, Error *error) {
    return (sealed_is_file(path) ? import_carried : import_results)(import, path, error) &&
           (!database_is_interrupted() || fail(error, "interrupted after %s", path));
}

static bool analyse(const Import *import, Error *error) {
    Store *store = import->store;
    return (import->added < VALUES_FOR_NEW_STATISTICS ||
            store_execute(store, "update_statistics", NO_PARAMETERS, error)) &&
           pass_run(store, PASS_NEWS, error);
}

bool command_import(const Settings *settings, Error *error) {
    Import import = {.settings = settings};
    const Texts *paths = &settings->operands;
    bool ok = read_options(settings, &import.options, error);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = import_file(&import, paths->items[i], error);
    ok = ok && (!import.store || analyse(&import, error));
    return ok && (!import.refused || fail(error, "%zu of %zu files refused; nothing of those was stored",
                                          import.refused, paths->count));
}
