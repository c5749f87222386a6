/* Every importer. A file is refused with a reason, or all that it gives can be stored. */
#include <math.h>
#include <string.h>

#include "common/documents/sealed.h"
#include "server/import/file.h"
#include "tests/fuzz/fuzz.h"

#define MOST_NAME_BYTES 255

static bool is_storable(const char *name) {
    return name && text_is_utf8(name) && strlen(name) <= MOST_NAME_BYTES;
}

static void check_batch(const Batch *batch) {
    for (const BatchRun *run = batch->runs.items; run < batch->runs.items + batch->runs.count; run++) {
        REQUIRE(run->time >= 0 && run->time < END_OF_TIME && run->compute_units >= 0 &&
                run->compute_units <= INT32_MAX);
        REQUIRE(is_storable(run->device.host) && is_storable(run->device.uid) &&
                is_storable(run->device.platform));
        REQUIRE(is_storable(run->model) && is_storable(run->driver) && *run->device.host && *run->device.uid);
    }
    for (const BatchValue *value = batch->values.items; value < batch->values.items + batch->values.count;
         value++) {
        REQUIRE(isfinite(value->value) && value->value >= 0 && value->run < batch->runs.count &&
                value->series < batch->series.count);
        const BatchSeries *series = &batch->series.items[value->series];
        REQUIRE(is_storable(series->metric) && is_storable(series->unit) && *series->metric);
        REQUIRE(series->method >= 1 && series->method <= INT32_MAX);
        REQUIRE(series->device_number == batch->runs.items[value->run].device_number);
    }
    fuzz_accepted++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = fuzz_file("host", data, size);
    Error error = {0};
    Sealed sealed = {0};
    Batch batch = batch_new();
    if (sealed_is_file(path))
        REQUIRE(sealed_read(path, &sealed, &error) || *error.message);
    else if (file_read_batch(path, &(ImportOptions){.date_orders = DATES_ANY}, &batch, &error))
        check_batch(&batch);
    else
        REQUIRE(*error.message);
    buffer_free(&sealed.body);
    batch_free(&batch);
    return 0;
}
