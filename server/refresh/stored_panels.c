#include "server/refresh/stored_panels.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#define POINT_BYTES 12
#define SERIES_AT_A_TIME 4000 /* unless one metric has more */

/* The columns of load_measures, and of load_series. */
enum {
    MEASURE_ID,
    METRIC,
    METHOD,
    UNIT,
    LOWER_IS_BETTER,
    PINNED_VALUE,
    PINNED_TOLERANCE,
    SERIES_COUNT
};
enum {
    MEASURE,
    DEVICE,
    WITHIN_RUN,
    REPLACED_AT,
    POINTS,
    TAIL,
    AREA
};

typedef struct {
    const StoredFleet *fleet;
    const Rows *measures, *series;
    PanelVisitor *visit;
    void *context;
} Reader;

/* A row of load_series. */
typedef struct {
    size_t measure; /* its row of load_measures */
    const Device *device;
    size_t row;
} Entry;

static double read_real(const char *bytes) {
    uint32_t word = 0;
    float real = 0;
    memcpy(&word, bytes, sizeof word);
    word = be32toh(word);
    memcpy(&real, &word, sizeof real);
    return real;
}

static void read_points(const Rows *rows, size_t row, size_t column, Series *series) {
    const char *point = rows_text(rows, row, column), *end = point + rows_size(rows, row, column);
    for (; end - point >= POINT_BYTES; point += POINT_BYTES, series->count++) {
        series->times[series->count] = stored_time(point);
        series->values[series->count] = read_real(point + STORED_TIME_BYTES);
    }
}

static void visit_panel(const Reader *reader, Panel panel, const Entry *entries, size_t count) {
    const Rows *rows = reader->series;
    size_t points = 0;
    for (size_t i = 0; i < count; i++)
        points +=
            (rows_size(rows, entries[i].row, POINTS) + rows_size(rows, entries[i].row, TAIL)) / POINT_BYTES;
    AUTO_FREE Series *all = array_of(Series, count);
    AUTO_FREE Moment *times = array_of(Moment, points);
    AUTO_FREE double *values = array_of(double, points);
    for (size_t i = 0, start = 0; i < count; start += all[i++].count) {
        size_t row = entries[i].row;
        all[i] = (Series){entries[i].device,
                          0,
                          times + start,
                          values + start,
                          .within_run = read_real(rows_text(rows, row, WITHIN_RUN)),
                          .replaced_at = rows_binary_integer(rows, row, REPLACED_AT)};
        read_points(rows, row, POINTS, &all[i]);
        read_points(rows, row, TAIL, &all[i]);
    }
    panel.series = all;
    panel.count = count;
    reader->visit(&panel, rows_text(reader->measures, entries->measure, MEASURE_ID), reader->context);
}

/* The one that most agents name. */
static Area area_of(const Rows *rows, const Entry *entries, size_t count, const char *metric) {
    size_t votes[AREA_COUNT] = {0};
    Area named = AREA_OTHER;
    for (size_t i = 0; i < count; i++) {
        const char *name = rows_text(rows, entries[i].row, AREA);
        int area = *name ? text_index(name, AREA_NAMES) : -1;
        if (area >= 0)
            votes[area]++;
    }
    for (Area area = AREA_OTHER; area < AREA_COUNT; area++)
        named = votes[area] > votes[named] ? area : named;
    return votes[named] > 0 ? named : area_guess(metric);
}

static void visit_measure(const Reader *reader, const Entry *entries, size_t count) {
    const Rows *rows = reader->measures;
    size_t row = entries->measure;
    Metric metric = {stored_fleet_keep(reader->fleet, rows_text(rows, row, METRIC)),
                     stored_fleet_keep(reader->fleet, rows_text(rows, row, UNIT)),
                     (int)rows_integer(rows, row, METHOD), rows_true(rows, row, LOWER_IS_BETTER)};
    Panel blank = {metric, area_of(reader->series, entries, count, metric.name),
                   .pinned_value = fmax(0, rows_number(rows, row, PINNED_VALUE)),
                   .pinned_tolerance = fmax(0, rows_number(rows, row, PINNED_TOLERANCE))};
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && entries[end].device->cohort == entries[start].device->cohort)
            end++;
        visit_panel(reader, blank, entries + start, end - start);
    }
}

static int in_order(const void *a, const void *b) {
    const Entry *left = a, *right = b;
    int order = ORDER(left->measure, right->measure);
    order = order ? order : ORDER(left->device->cohort, right->device->cohort);
    return order ? order : ORDER(left->device, right->device);
}

/* `places` has the row of each measure, by its id. */
static void visit_series(const Reader *reader, const json_t *places) {
    AUTO_FREE LIST_OF(Entry) entries = {0};
    for (size_t row = 0; row < rows_count(reader->series); row++) {
        const json_t *place = json_object_get(places, rows_text(reader->series, row, MEASURE));
        const Device *device =
            stored_fleet_find(reader->fleet, rows_binary_integer(reader->series, row, DEVICE));
        if (device)
            list_add(&entries, (Entry){(size_t)json_integer_value(place), device, row});
    }
    list_sort(&entries, in_order);
    for (size_t start = 0, end = 0; start < entries.count; start = end) {
        while (end < entries.count && entries.items[end].measure == entries.items[start].measure)
            end++;
        visit_measure(reader, entries.items + start, end - start);
    }
}

bool stored_panels_visit(Transaction *transaction, const StoredFleet *fleet, PanelScope scope,
                         PanelVisitor *visit, void *context, Error *error) {
    AUTO(Rows) *measures = transaction_query(
        transaction, "load_measures",
        PARAMETERS(scope.model, scope.scope.hosts, text_of_integer(SERIES_AT_A_TIME).text), error);
    for (size_t row = 0; row < rows_count(measures);) {
        AUTO(Buffer) ids = {0};
        AUTO(json_t) *places = json_object();
        for (int64_t room = SERIES_AT_A_TIME;
             row < rows_count(measures) &&
             ((room -= rows_integer(measures, row, SERIES_COUNT)) >= 0 || ids.size == 0);
             row++) {
            ids_add(&ids, rows_integer(measures, row, MEASURE_ID));
            json_object_set_new(places, rows_text(measures, row, MEASURE_ID), json_integer((json_int_t)row));
        }
        AUTO(Rows) *series = transaction_query_binary(
            transaction, "load_series",
            PARAMETERS(ids.data, scope.scope.hosts, scope.scope.devices, scope.latest), error);
        if (!series)
            return false;
        visit_series(&(Reader){fleet, measures, series, visit, context}, places);
    }
    return measures;
}
