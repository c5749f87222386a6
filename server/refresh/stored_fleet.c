#include "server/refresh/stored_fleet.h"

#include <endian.h>
#include <string.h>

#define POSTGRES_EPOCH (946684800 * SECOND) /* 2000-01-01 */
#define TIME_BYTES 8
#define POINT_BYTES 12

/* The columns of load_devices, and of load_series. */
enum {
    HOST_ID,
    ID,
    HOST,
    UID,
    MODEL,
    PLATFORM,
    UNITS,
    MEMORY,
    HAS_AGENT,
    HEARD_AT,
    TIMES,
    VERSIONS,
    HEALTH,
    COHORT,
    EXCLUDED_TIMES,
    TRAITS,
    LABELS,
    MACHINES,
    RETIRED_SIBLINGS,
    IS_REFERENCE
};
enum {
    SERIES_DEVICE,
    SERIES_WITHIN_RUN,
    SERIES_REPLACED_AT,
    SERIES_POINTS,
    SERIES_AREA
};

static int64_t read_integer(const char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return (int64_t)be64toh(word);
}

static double read_real(const char *bytes) {
    uint32_t word = 0;
    float real = 0;
    memcpy(&word, bytes, sizeof word);
    word = be32toh(word);
    memcpy(&real, &word, sizeof real);
    return real;
}

static int64_t item_at(const json_t *array, size_t index) {
    return (int64_t)json_number_value(
        json_array_get(array, index)); /* microseconds fit a double until 2255 */
}

static json_t *keep_json(StoredFleet *fleet, size_t row, size_t column) {
    json_t *value = json_loads(rows_text(fleet->rows, row, column), JSON_DECODE_INT_AS_REAL, NULL);
    json_array_append_new(fleet->kept, value);
    return value;
}

static const char *text_at(const json_t *array, size_t index) {
    return json_string_value(json_array_get(array, index));
}

static json_t *read_traits(StoredFleet *fleet, size_t row) {
    json_t *traits = keep_json(fleet, row, TRAITS), *value = NULL;
    AUTO(json_t) *labels = json_loads(rows_text(fleet->rows, row, LABELS), 0, NULL);
    const char *key = NULL;
    json_object_foreach (labels, key, value) {
        AUTO_FREE char *name = text_format("label %s", key);
        json_object_set(traits, name, value);
    }
    return traits;
}

static Device read_device(StoredFleet *fleet, size_t row) {
    const Rows *rows = fleet->rows;
    Device device = {
        .id = rows_binary_integer(rows, row, ID),
        .host_id = rows_binary_integer(rows, row, HOST_ID),
        .host = rows_text(rows, row, HOST),
        .uid = rows_text(rows, row, UID),
        .model = rows_text(rows, row, MODEL),
        .platform = rows_text(rows, row, PLATFORM),
        .compute_units = rows_binary_integer(rows, row, UNITS),
        .memory_bytes = rows_binary_integer(rows, row, MEMORY),
        .has_agent = rows_binary_integer(rows, row, HAS_AGENT),
        .heard_at = rows_binary_integer(rows, row, HEARD_AT),
        .traits = read_traits(fleet, row),
        .retired_siblings = (size_t)rows_binary_integer(rows, row, RETIRED_SIBLINGS),
        .is_reference = rows_binary_integer(rows, row, IS_REFERENCE),
    };
    for (size_t offset = 0; offset < rows_size(rows, row, TIMES); offset += TIME_BYTES)
        list_add(&device.runs, read_integer(rows_text(rows, row, TIMES) + offset) + POSTGRES_EPOCH);
    for (size_t offset = 0; offset < rows_size(rows, row, EXCLUDED_TIMES); offset += TIME_BYTES)
        list_add(&device.excluded,
                 read_integer(rows_text(rows, row, EXCLUDED_TIMES) + offset) + POSTGRES_EPOCH);
    device.pace = pace_of(device.runs.items, device.runs.count);
    json_t *versions = keep_json(fleet, row, VERSIONS), *health = keep_json(fleet, row, HEALTH),
           *machines = keep_json(fleet, row, MACHINES), *item = NULL;
    size_t index = 0;
    json_array_foreach (versions, index, item)
        for (Subject subject = SUBJECT_DRIVER; subject < SUBJECT_COUNT; subject++)
            device_add_version(&device, subject, item_at(item, 0), text_at(item, 1 + subject));
    json_array_foreach (machines, index, item)
        list_add(&device.machines, (Machine){text_at(item, 0), text_at(item, 1), item_at(item, 2),
                                             item_at(item, 3), (size_t)item_at(item, 4)});
    json_array_foreach (health, index, item)
        list_add(&device.health, (HealthPeriod){item_at(item, 0), item_at(item, 1), (size_t)item_at(item, 2),
                                                json_array_get(item, 3)});
    return device;
}

static int by_id(const void *a, const void *b) {
    return ORDER(((const DeviceIndex *)a)->id, ((const DeviceIndex *)b)->id);
}

bool stored_fleet_load(Transaction *transaction, StoredFleet *fleet, Error *error) {
    fleet->rows = transaction_query_binary(transaction, "load_devices", NO_PARAMETERS, error);
    if (!fleet->rows)
        return false;
    fleet->kept = json_array();
    fleet->count = rows_count(fleet->rows);
    fleet->devices = array_of(Device, fleet->count);
    fleet->by_id = array_of(DeviceIndex, fleet->count);
    for (size_t i = 0; i < fleet->count; i++) {
        fleet->devices[i] = read_device(fleet, i);
        fleet->by_id[i] = (DeviceIndex){fleet->devices[i].id, i};
    }
    qsort(fleet->by_id, fleet->count, sizeof *fleet->by_id, by_id);
    fleet->cohorts = cohorts_form(fleet->devices, fleet->count);
    return true;
}

void stored_fleet_free(StoredFleet *fleet) {
    for (size_t i = 0; i < fleet->count; i++)
        device_free(&fleet->devices[i]);
    free(fleet->devices);
    free(fleet->by_id);
    free(fleet->cohorts.items);
    rows_free(fleet->rows);
    json_decref(fleet->kept);
}

const Device *stored_fleet_find(const StoredFleet *fleet, int64_t id) {
    const DeviceIndex *entry =
        bsearch(&(DeviceIndex){id, 0}, fleet->by_id, fleet->count, sizeof *entry, by_id);
    return entry ? &fleet->devices[entry->index] : NULL;
}

const char *stored_fleet_cohort(const StoredFleet *fleet, const Device *device) {
    return rows_text(fleet->rows, (size_t)(device - fleet->devices), COHORT);
}

static int by_cohort(const void *a, const void *b) {
    const Device *left = ((const Series *)a)->device, *right = ((const Series *)b)->device;
    return left->cohort == right->cohort ? ORDER(left, right) : ORDER(left->cohort, right->cohort);
}

bool stored_fleet_load_histories(Transaction *transaction, const StoredFleet *fleet, const char *measure,
                                 Histories *histories, Error *error) {
    AUTO(Rows) *rows = transaction_query_binary(transaction, "load_series", PARAMETERS(measure), error);
    if (!rows)
        return false;
    size_t points = 0;
    for (size_t row = 0; row < rows_count(rows); row++)
        points += rows_size(rows, row, SERIES_POINTS) / POINT_BYTES;
    *histories = (Histories){array_of(Series, rows_count(rows)), 0, array_of(Moment, points),
                             array_of(double, points), .areas = {0}};
    points = 0;
    for (size_t row = 0; row < rows_count(rows); row++) {
        Series series = {
            .device = stored_fleet_find(fleet, rows_binary_integer(rows, row, SERIES_DEVICE)),
            .count = rows_size(rows, row, SERIES_POINTS) / POINT_BYTES,
            .times = histories->times + points,
            .values = histories->values + points,
            .within_run = read_real(rows_text(rows, row, SERIES_WITHIN_RUN)),
            .replaced_at = rows_binary_integer(rows, row, SERIES_REPLACED_AT),
        };
        const char *point = rows_text(rows, row, SERIES_POINTS);
        for (size_t i = 0; i < series.count; i++, point += POINT_BYTES) {
            series.times[i] = read_integer(point) + POSTGRES_EPOCH;
            series.values[i] = read_real(point + TIME_BYTES);
        }
        points += series.count;
        int area = text_index(rows_text(rows, row, SERIES_AREA), AREA_NAMES);
        if (area >= 0)
            histories->areas[area]++;
        if (series.device)
            histories->series[histories->count++] = series;
    }
    qsort(histories->series, histories->count, sizeof *histories->series, by_cohort);
    return true;
}

void histories_free(Histories *histories) {
    free(histories->series);
    free(histories->times);
    free(histories->values);
    *histories = (Histories){0};
}
