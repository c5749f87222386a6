#include "server/import/batch.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/documents/signing.h"
#include "common/os/log.h"
#include "common/units.h"

#define MOST_NAME_BYTES 255
#define VALUES_OF_LONG_IMPORT 100000
#define KEY_BYTES (4 * MOST_NAME_BYTES + 64)

Batch batch_new(void) {
    return (Batch){.numbers = json_object(), .texts = json_object()};
}

void batch_free(Batch *batch) {
    for (size_t i = 0; i < batch->runs.count; i++)
        json_decref(batch->runs.items[i].context);
    free(batch->devices.items);
    free(batch->runs.items);
    free(batch->series.items);
    free(batch->values.items);
    texts_free(&batch->skipped);
    texts_free(&batch->warnings);
    json_decref(batch->numbers);
    json_decref(batch->texts);
}

void batch_take_over(Batch *batch, Batch *other) {
    text_store(other->format, batch->format);
    other->shown_as = batch->shown_as;
    other->skipped = batch->skipped;
    other->warnings = batch->warnings;
    batch->skipped = batch->warnings = (Texts){0};
    batch_free(batch);
    *batch = *other;
}

const char *batch_keep(Batch *batch, const char *text) {
    if (!text)
        return NULL;
    if (!json_object_get(batch->texts, text))
        json_object_set_new_nocheck(batch->texts, text, json_null());
    return json_object_iter_key(json_object_iter_at(batch->texts, text));
}

/* The number under `key`, which becomes `next` if it has none. */
static size_t number_of(Batch *batch, const char *key, size_t next) {
    const json_t *known = json_object_get(batch->numbers, key);
    if (!known)
        json_object_set_new_nocheck(batch->numbers, key, json_integer((json_int_t)next));
    return known ? (size_t)json_integer_value(known) : next;
}

static bool check_name(const char *column, const char *text, bool is_required, Error *error) {
    if (is_required && !*text)
        return fail_invalid(error, "%s: is empty", column);
    return strlen(text) <= MOST_NAME_BYTES ||
           fail_invalid(error, "%s: is longer than %d bytes", column, MOST_NAME_BYTES);
}

static bool check_same(const char *column, const char *here, const char *there, const char *what, size_t line,
                       Error *error) {
    return text_equal(here, there) || fail_invalid(error, "%s: is '%s', but '%s' in line %zu of the same %s",
                                                   column, here, there, line, what);
}

/* From what makes it this run, so that a second import finds the first. */
static Uuid run_id(const char *key) {
    unsigned char bytes[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(bytes, (const unsigned char *)key, strlen(key));
    bytes[6] = (bytes[6] & 0x0F) | 0x80; /* version 8: made by a rule of its own */
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    return uuid_from_bytes(bytes);
}

bool batch_add_run(Batch *batch, BatchRun run, size_t *number, Error *error) {
    const BatchDevice *device = &run.device;
    if (!check_name("host", device->host, true, error) || !check_name("device", device->uid, true, error) ||
        !check_name("platform", device->platform, false, error) ||
        !check_name("model", run.model, true, error) || !check_name("driver", run.driver, false, error))
        return false;
    if (text_has_controls(device->host) || !text_is_utf8(device->host))
        return fail_invalid(error, "host: must be UTF-8 without control characters");
    char key[KEY_BYTES];
    int length = snprintf(key, sizeof key, "d%s\xFF%s\xFF%s", device->host, device->uid, device->platform);
    run.device_number = number_of(batch, key, batch->devices.count);
    if (run.device_number == batch->devices.count)
        list_add(&batch->devices,
                 (BatchDevice){batch_keep(batch, device->host), batch_keep(batch, device->uid),
                               batch_keep(batch, device->platform)});
    snprintf(key + length, sizeof key - (size_t)length, "\xFF%" PRId64 "%s", run.identity ? 0 : run.time,
             run.identity ? run.identity : "");
    *number = number_of(batch, key, batch->runs.count);
    if (*number < batch->runs.count) {
        const BatchRun *known = &batch->runs.items[*number];
        return check_same("model", run.model, known->model, "run", known->line, error) &&
               check_same("driver", run.driver, known->driver, "run", known->line, error);
    }
    run.device = batch->devices.items[run.device_number];
    run.model = batch_keep(batch, run.model);
    run.driver = batch_keep(batch, run.driver);
    run.identity = batch_keep(batch, run.identity);
    run.id = run_id(key);
    run.context = json_object();
    list_add(&batch->runs, run);
    return true;
}

static const char *better_of(const BatchSeries *series) {
    return series->is_lower_better ? "lower" : "higher";
}

void batch_show_progress(const Batch *batch, const char *doing) {
    if (batch->shown_as && batch->values.count >= VALUES_OF_LONG_IMPORT)
        log_info("%s: %s (%zu measurements)", batch->shown_as, doing, batch->values.count);
}

bool batch_add_result(Batch *batch, BatchSeries series, BatchValue value, Error *error) {
    AUTO_FREE char *shortened =
        strlen(series.metric) > MOST_NAME_BYTES ? digest_shorten(series.metric, MOST_NAME_BYTES) : NULL;
    series.description = shortened ? series.metric : series.description;
    series.metric = shortened ? shortened : series.metric;
    if (!check_name("metric", series.metric, true, error) || !check_name("unit", series.unit, true, error))
        return false;
    char key[KEY_BYTES];
    series.device_number = batch->runs.items[value.run].device_number;
    snprintf(key, sizeof key, "s%zu %lld %s", series.device_number, series.method, series.metric);
    value.series = number_of(batch, key, batch->series.count);
    if (value.series == batch->series.count) {
        series.metric = batch_keep(batch, series.metric);
        series.unit = batch_keep(batch, series.unit);
        series.description = batch_keep(batch, series.description);
        list_add(&batch->series, series);
    }
    const BatchSeries *known = &batch->series.items[value.series];
    value.line = series.line;
    value.time = batch->runs.items[value.run].time;
    value.failure = batch_keep(batch, value.failure);
    list_add(&batch->values, value);
    if (batch->values.count % VALUES_OF_LONG_IMPORT == 0)
        batch_show_progress(batch, "reading");
    return (unit_is_same(series.unit, known->unit) ||
            check_same("unit", series.unit, known->unit, "device, metric and method", known->line, error)) &&
           check_same("better", better_of(&series), better_of(known), "device, metric and method",
                      known->line, error);
}

bool batch_add_value(Batch *batch, size_t run, BatchSeries series, double value, Error *error) {
    return batch_add_result(batch, series, (BatchValue){.run = run, .value = value}, error);
}

bool batch_add_verdict(Batch *batch, size_t run, const char *name, const Error *failure, Error *error) {
    AUTO_FREE char *metric = text_format("%s." PASSED_METRIC, name),
                   *reason = failure ? text_clean(failure->message) : NULL;
    return batch_add_result(batch, (BatchSeries){metric, PASSED_UNIT, 1, .line = batch->runs.items[run].line},
                            (BatchValue){.run = run,
                                         .value = !failure,
                                         .failure = reason,
                                         .is_wrong = failure && failure->kind == ERROR_WRONG},
                            error);
}

static int compare_values(const void *a, const void *b) {
    const BatchValue *left = a, *right = b;
    int order = ORDER(left->series, right->series);
    order = order ? order : ORDER(left->time, right->time);
    return order ? order : ORDER(left->line, right->line);
}

bool batch_settle(Batch *batch, Error *error) {
    list_sort(&batch->values, compare_values);
    size_t kept = 0;
    for (size_t i = 0; i < batch->values.count; i++) {
        BatchValue value = batch->values.items[i], previous = batch->values.items[kept ? kept - 1 : 0];
        BatchSeries *series = &batch->series.items[value.series];
        if (kept == 0 || previous.series != value.series || previous.time != value.time) {
            series->latest = kept;
            batch->values.items[kept++] = value;
        } else if (previous.value != value.value) {
            return fail_invalid(
                error,
                "line %zu: %s is %.15g, but %.15g in line %zu at the same time; two runs need two times",
                value.line, series->metric, value.value, previous.value, previous.line);
        }
    }
    batch->values.count = kept;
    return true;
}
