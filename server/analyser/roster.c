#include "server/analyser/roster.h"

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
    STINTS,
    SPELLS,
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

static json_t *keep_json(Roster *roster, size_t row, size_t column) {
    json_t *value = json_loads(rows_text(roster->rows, row, column), JSON_DECODE_INT_AS_REAL, NULL);
    json_array_append_new(roster->kept, value);
    return value;
}

static const char *text_at(const json_t *array, size_t index) {
    return json_string_value(json_array_get(array, index));
}

static json_t *read_traits(Roster *roster, size_t row) {
    json_t *traits = keep_json(roster, row, TRAITS), *value = NULL;
    json_t *labels = json_loads(rows_text(roster->rows, row, LABELS), 0, NULL);
    const char *key = NULL;
    json_object_foreach (labels, key, value) {
        char *name = text_format("label %s", key);
        json_object_set(traits, name, value);
        free(name);
    }
    json_decref(labels);
    return traits;
}

static Device read_device(Roster *roster, size_t row) {
    const Rows *rows = roster->rows;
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
        .traits = read_traits(roster, row),
        .retired_siblings = (size_t)rows_binary_integer(rows, row, RETIRED_SIBLINGS),
        .is_reference = rows_binary_integer(rows, row, IS_REFERENCE),
    };
    for (size_t offset = 0; offset < rows_size(rows, row, TIMES); offset += TIME_BYTES)
        list_add(&device.runs, read_integer(rows_text(rows, row, TIMES) + offset) + POSTGRES_EPOCH);
    for (size_t offset = 0; offset < rows_size(rows, row, EXCLUDED_TIMES); offset += TIME_BYTES)
        list_add(&device.excluded,
                 read_integer(rows_text(rows, row, EXCLUDED_TIMES) + offset) + POSTGRES_EPOCH);
    device.pace = pace_of(device.runs.items, device.runs.count);
    json_t *stints = keep_json(roster, row, STINTS), *spells = keep_json(roster, row, SPELLS),
           *machines = keep_json(roster, row, MACHINES), *item = NULL;
    size_t index = 0;
    json_array_foreach (stints, index, item)
        for (Subject subject = SUBJECT_DRIVER; subject < SUBJECT_COUNT; subject++)
            device_add_version(&device, subject, item_at(item, 0), text_at(item, 1 + subject));
    json_array_foreach (machines, index, item)
        list_add(&device.machines, (Machine){text_at(item, 0), text_at(item, 1), item_at(item, 2),
                                             item_at(item, 3), (size_t)item_at(item, 4)});
    json_array_foreach (spells, index, item)
        list_add(&device.spells, (Spell){item_at(item, 0), item_at(item, 1), (size_t)item_at(item, 2),
                                         json_array_get(item, 3)});
    return device;
}

static int by_id(const void *a, const void *b) {
    return ORDER(((const RosterEntry *)a)->id, ((const RosterEntry *)b)->id);
}

bool roster_load(Transaction *transaction, Roster *roster, Error *error) {
    roster->rows = transaction_query_binary(transaction, "load_devices", (Parameters){0}, error);
    if (!roster->rows)
        return false;
    roster->kept = json_array();
    roster->count = rows_count(roster->rows);
    roster->devices = array_of(Device, roster->count);
    roster->by_id = array_of(RosterEntry, roster->count);
    for (size_t i = 0; i < roster->count; i++) {
        roster->devices[i] = read_device(roster, i);
        roster->by_id[i] = (RosterEntry){roster->devices[i].id, i};
    }
    qsort(roster->by_id, roster->count, sizeof *roster->by_id, by_id);
    roster->cohorts = cohorts_form(roster->devices, roster->count);
    return true;
}

void roster_free(Roster *roster) {
    for (size_t i = 0; i < roster->count; i++)
        device_free(&roster->devices[i]);
    free(roster->devices);
    free(roster->by_id);
    free(roster->cohorts.items);
    rows_free(roster->rows);
    json_decref(roster->kept);
}

const Device *roster_find(const Roster *roster, int64_t id) {
    const RosterEntry *entry =
        bsearch(&(RosterEntry){id, 0}, roster->by_id, roster->count, sizeof *entry, by_id);
    return entry ? &roster->devices[entry->index] : NULL;
}

const char *roster_stored_cohort(const Roster *roster, const Device *device) {
    return rows_text(roster->rows, (size_t)(device - roster->devices), COHORT);
}

static int by_cohort(const void *a, const void *b) {
    const Device *left = ((const Series *)a)->device, *right = ((const Series *)b)->device;
    return left->cohort == right->cohort ? ORDER(left, right) : ORDER(left->cohort, right->cohort);
}

bool roster_load_histories(Transaction *transaction, const Roster *roster, const char *measure,
                           Histories *histories, Error *error) {
    Rows *rows = transaction_query_binary(transaction, "load_series", PARAMETERS(measure), error);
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
            .device = roster_find(roster, rows_binary_integer(rows, row, SERIES_DEVICE)),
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
    rows_free(rows);
    return true;
}

void histories_free(Histories *histories) {
    free(histories->series);
    free(histories->times);
    free(histories->values);
    *histories = (Histories){0};
}
