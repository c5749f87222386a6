#include "server/refresh/stored_fleet.h"

#include <endian.h>
#include <string.h>

#define POSTGRES_EPOCH (946684800 * SECOND) /* 2000-01-01 */

/* The columns of load_devices. */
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
    COHORT,
    VERSIONS,
    HEALTH,
    EXCLUDED_TIMES,
    TRAITS_AND_LABELS,
    MACHINES,
    RETIRED_SIBLINGS,
    IS_REFERENCE
};

void ids_add(Buffer *ids, int64_t id) {
    bool is_first = ids->size == 0;
    ids->size -= !is_first;
    buffer_format(ids, "%c%lld}", is_first ? '{' : ',', (long long)id);
}

Moment stored_time(const char *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return (int64_t)be64toh(word) + POSTGRES_EPOCH;
}

const char *stored_fleet_keep(const StoredFleet *fleet, const char *text) {
    if (text && !json_object_get(fleet->texts, text))
        json_object_set_new_nocheck(fleet->texts, text, json_null());
    return text ? json_object_iter_key(json_object_iter_at(fleet->texts, text)) : NULL;
}

static json_t *parse(const char *text) {
    return *text ? json_loads(text, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
}

static int64_t item_at(const json_t *array, size_t index) {
    return (int64_t)json_number_value(
        json_array_get(array, index)); /* microseconds fit a double until 2255 */
}

static const char *text_at(const StoredFleet *fleet, const json_t *array, size_t index) {
    return stored_fleet_keep(fleet, json_string_value(json_array_get(array, index)));
}

static json_t *keep_readings(const StoredFleet *fleet, json_t *readings) {
    AUTO_FREE char *text = allocated(json_dumps(readings, JSON_COMPACT | JSON_ENCODE_ANY));
    if (!json_object_get(fleet->objects, text))
        json_object_set_nocheck(fleet->objects, text, readings);
    return json_object_get(fleet->objects, text);
}

static json_t *keep_traits(const StoredFleet *fleet, const char *text) {
    json_t *traits = json_object_get(fleet->objects, text), *value = NULL;
    AUTO(json_t) *both = traits ? NULL : parse(text);
    const char *key = NULL;
    if (!both)
        return traits;
    traits = json_array_get(both, 0);
    json_object_foreach (json_array_get(both, 1), key, value) {
        AUTO_FREE char *name = text_format("label %s", key);
        json_object_set(traits, name, value);
    }
    json_object_set_nocheck(fleet->objects, text, traits);
    return traits;
}

static Device read_device(const StoredFleet *fleet, const Rows *rows, size_t row) {
    Device device = {
        .id = rows_binary_integer(rows, row, ID),
        .host_id = rows_binary_integer(rows, row, HOST_ID),
        .host = stored_fleet_keep(fleet, rows_text(rows, row, HOST)),
        .uid = stored_fleet_keep(fleet, rows_text(rows, row, UID)),
        .model = stored_fleet_keep(fleet, rows_text(rows, row, MODEL)),
        .platform = stored_fleet_keep(fleet, rows_text(rows, row, PLATFORM)),
        .cohort_id = stored_fleet_keep(fleet, rows_text(rows, row, COHORT)),
        .compute_units = rows_binary_integer(rows, row, UNITS),
        .memory_bytes = rows_binary_integer(rows, row, MEMORY),
        .has_agent = rows_binary_integer(rows, row, HAS_AGENT),
        .heard_at = rows_binary_integer(rows, row, HEARD_AT),
        .traits = keep_traits(fleet, rows_text(rows, row, TRAITS_AND_LABELS)),
        .retired_siblings = (size_t)rows_binary_integer(rows, row, RETIRED_SIBLINGS),
        .is_reference = rows_binary_integer(rows, row, IS_REFERENCE),
    };
    const char *times = rows_text(rows, row, TIMES), *excluded = rows_text(rows, row, EXCLUDED_TIMES);
    for (size_t offset = 0, size = rows_size(rows, row, TIMES); offset < size; offset += STORED_TIME_BYTES)
        list_add(&device.runs, stored_time(times + offset));
    for (size_t offset = 0, size = rows_size(rows, row, EXCLUDED_TIMES); offset < size;
         offset += STORED_TIME_BYTES)
        list_add(&device.excluded, stored_time(excluded + offset));
    device.pace = pace_of(device.runs.items, device.runs.count);
    AUTO(json_t) *versions = parse(rows_text(rows, row, VERSIONS)),
                 *health = parse(rows_text(rows, row, HEALTH)),
                 *machines = parse(rows_text(rows, row, MACHINES));
    json_t *item = NULL;
    size_t index = 0;
    json_array_foreach (versions, index, item)
        for (Subject subject = SUBJECT_DRIVER; subject < SUBJECT_COUNT; subject++)
            device_add_version(&device, subject, item_at(item, 0), text_at(fleet, item, 1 + subject));
    json_array_foreach (machines, index, item)
        list_add(&device.machines, (Machine){text_at(fleet, item, 0), text_at(fleet, item, 1),
                                             item_at(item, 2), item_at(item, 3), (size_t)item_at(item, 4)});
    json_array_foreach (health, index, item)
        list_add(&device.health, (HealthPeriod){item_at(item, 0), item_at(item, 1), (size_t)item_at(item, 2),
                                                keep_readings(fleet, json_array_get(item, 3))});
    return device;
}

static int by_id(const void *a, const void *b) {
    return ORDER(((const DeviceIndex *)a)->id, ((const DeviceIndex *)b)->id);
}

static int by_name(const void *a, const void *b) {
    const Device *left = a, *right = b;
    int order = strcmp(left->host, right->host);
    order = order ? order : strcmp(left->uid, right->uid);
    return order ? order : strcmp(left->platform, right->platform);
}

/* The devices of a model that have no cohort yet count as one. */
static void number_cohorts(StoredFleet *fleet) {
    AUTO(json_t) *by_cohort = json_object(), *by_model = json_object();
    for (Device *device = fleet->devices; device < fleet->devices + fleet->count; device++) {
        json_t *numbers = *device->cohort_id ? by_cohort : by_model;
        const char *key = *device->cohort_id ? device->cohort_id : device->model;
        if (!json_object_get(numbers, key))
            json_object_set_new(numbers, key, json_integer((json_int_t)fleet->cohorts++));
        device->cohort = (size_t)json_integer_value(json_object_get(numbers, key));
    }
}

bool stored_fleet_load(Transaction *transaction, Scope scope, bool in_full, StoredFleet *fleet,
                       Error *error) {
    AUTO(Rows) *rows =
        transaction_query_binary(transaction, "load_devices",
                                 PARAMETERS(scope.hosts, scope.devices, in_full ? "true" : "false"), error);
    if (!rows)
        return false;
    size_t count = rows_count(rows);
    *fleet = (StoredFleet){array_of(Device, count),      count,         0,
                           array_of(DeviceIndex, count), json_object(), json_object()};
    for (size_t i = 0; i < count; i++)
        fleet->devices[i] = read_device(fleet, rows, i);
    qsort(fleet->devices, count, sizeof *fleet->devices, by_name);
    for (size_t i = 0; i < count; i++)
        fleet->by_id[i] = (DeviceIndex){fleet->devices[i].id, i};
    qsort(fleet->by_id, count, sizeof *fleet->by_id, by_id);
    number_cohorts(fleet);
    return true;
}

void stored_fleet_free(StoredFleet *fleet) {
    for (size_t i = 0; i < fleet->count; i++)
        device_free(&fleet->devices[i]);
    free(fleet->devices);
    free(fleet->by_id);
    json_decref(fleet->texts);
    json_decref(fleet->objects);
    *fleet = (StoredFleet){0};
}

const Device *stored_fleet_find(const StoredFleet *fleet, int64_t id) {
    const DeviceIndex *entry =
        bsearch(&(DeviceIndex){id, 0}, fleet->by_id, fleet->count, sizeof *entry, by_id);
    return entry ? &fleet->devices[entry->index] : NULL;
}
