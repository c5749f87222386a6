/* Hosts against metrics. A cell is the host's worst device, and the worst hosts come first. */
#include <math.h>
#include <string.h>

#include "server/views/views.h"

typedef struct {
    const Surveyed *first; /* of its devices */
    double urgency;        /* of its worst cell; NAN if it has none */
    Entry *cells;          /* one for each board, if the host is on the page */
} Row;

typedef LIST_OF(Row) Table;

static int by_host(const void *a, const void *b) {
    return ORDER((*(const Surveyed *const *)a)->host_id, (*(const Surveyed *const *)b)->host_id);
}

static int by_urgency(const void *a, const void *b) {
    const Row *left = *(const Row *const *)a, *right = *(const Row *const *)b;
    int order = view_order(left->urgency, right->urgency);
    return order ? order : strverscmp(left->first->host, right->first->host);
}

/* Fills `row_of`, which has an element for each device. */
static Table list_hosts(const Survey *survey, size_t *row_of) {
    Table table = {0};
    const Surveyed **devices = array_of(const Surveyed *, survey->devices.count);
    for (size_t i = 0; i < survey->devices.count; i++)
        devices[i] = &survey->devices.items[i];
    qsort(devices, survey->devices.count, sizeof(const Surveyed *), by_host);
    for (size_t i = 0; i < survey->devices.count; i++) {
        if (i == 0 || devices[i]->host_id != devices[i - 1]->host_id)
            list_add(&table, ((Row){devices[i], NAN, NULL}));
        row_of[devices[i] - survey->devices.items] = table.count - 1;
    }
    free(devices);
    return table;
}

static json_t *describe_cell(const Entry *entry) {
    if (!entry->device)
        return json_null();
    return json_pack("{sI ss ss so so}", "device_id", (json_int_t)entry->device->id, "uid",
                     entry->device->uid, "standing",
                     place_has_failed(&entry->place) ? entry_status(entry) : entry_standing(entry), "change",
                     view_fraction(place_change(&entry->place, entry->board->metric.lower_is_better)),
                     "distance", view_number(round(entry->place.distance * 100) / 100));
}

/* Numbers the metrics that have a cell, by name. `column_of` holds which boards have one, and then their
 * columns. */
static json_t *list_metrics(const Survey *survey, size_t *column_of) {
    json_t *metrics = json_array();
    const char *last = NULL;
    for (size_t i = 0; i < survey->boards.count; i++) {
        const char *name = survey->boards.items[i].metric.name;
        if (column_of[i] && !text_equal(name, last))
            json_array_append_new(metrics, json_string(last = name));
        column_of[i] = json_array_size(metrics) - 1;
    }
    return metrics;
}

static void fill(const Survey *survey, const Table *table, const size_t *row_of, const size_t *column_of) {
    AUTO_FREE bool *is_shown = array_of(bool, survey->devices.count);
    for (size_t i = 0; i < survey->devices.count; i++)
        is_shown[i] = table->items[row_of[i]].cells;
    Entry entry;
    for (Walk walk = {.picked = is_shown}; table->count > 0 && survey_next(survey, &walk, &entry);) {
        const Row *row = &table->items[row_of[entry.device - survey->devices.items]];
        if (isnan(view_urgency(&entry.place)))
            continue;
        Entry *cell = &row->cells[column_of[walk.board]];
        if (!cell->device || view_urgency(&entry.place) < view_urgency(&cell->place))
            *cell = entry;
    }
}

static json_t *describe_row(const Row *row, size_t columns) {
    json_t *cells = json_array();
    for (size_t i = 0; i < columns; i++)
        json_array_append_new(cells, describe_cell(&row->cells[i]));
    return json_pack("{ss so}", "host", row->first->host, "cells", cells);
}

json_t *view_heat_map(const Survey *survey, const json_t *filter, Paging paging) {
    (void)filter;
    AUTO_FREE size_t *row_of = array_of(size_t, survey->devices.count),
                     *column_of = array_of(size_t, survey->boards.count);
    AUTO_FREE Table table = list_hosts(survey, row_of);
    Entry entry;
    for (Walk walk = {0}; table.count > 0 && survey_next(survey, &walk, &entry);) {
        Row *row = &table.items[row_of[entry.device - survey->devices.items]];
        row->urgency = fmin(row->urgency, view_urgency(&entry.place)); /* fmin passes over a NAN */
        column_of[walk.board] = column_of[walk.board] || !isnan(view_urgency(&entry.place));
    }
    json_t *metrics = list_metrics(survey, column_of), *items = json_array();
    AUTO_FREE Row **ranked = array_of(Row *, table.count);
    size_t total = 0;
    for (size_t i = 0; i < table.count; i++)
        if (!isnan(table.items[i].urgency))
            ranked[total++] = &table.items[i];
    qsort(ranked, total, sizeof(Row *), by_urgency);
    size_t start = min_u64(paging.start, total), end = min_u64(start + paging.limit, total);
    for (size_t i = start; i < end; i++)
        ranked[i]->cells = array_of(Entry, json_array_size(metrics));
    fill(survey, &table, row_of, column_of);
    for (size_t i = start; i < end; i++) {
        json_array_append_new(items, describe_row(ranked[i], json_array_size(metrics)));
        free(ranked[i]->cells);
    }
    json_t *map = view_list(items, total, paging);
    json_object_set_new(map, "metrics", metrics);
    return map;
}
