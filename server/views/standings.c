/* A ranking: each device's place for each metric. */
#include <string.h>

#include "server/views/views.h"

typedef LIST_OF(Entry) Entries;

typedef struct {
    const char *key;
    int direction;
} Sorting;

static double change_of(const Entry *entry) {
    return place_change(&entry->place, entry->board->metric.lower_is_better);
}

static int by_key(const Entry *left, const Entry *right, const Sorting *sorting) {
    const Place *a = &left->place, *b = &right->place;
    int sign = sorting->direction;
    if (text_equal(sorting->key, "value"))
        return view_order(sign * a->value, sign * b->value);
    if (text_equal(sorting->key, "noise"))
        return view_order(sign * a->shown_noise, sign * b->shown_noise);
    if (text_equal(sorting->key, "time"))
        return sign * ORDER(a->time, b->time);
    if (text_equal(sorting->key, "driver"))
        return sign * ORDER(strverscmp(left->device->driver, right->device->driver), 0);
    if (text_equal(sorting->key, "host"))
        return sign * ORDER(strverscmp(left->device->host, right->device->host), 0);
    if (text_equal(sorting->key, "metric"))
        return sign * ORDER(left->board, right->board);
    if (place_has_failed(a) != place_has_failed(b))
        return place_has_failed(a) ? -sign : sign;
    return view_order(sign * change_of(left), sign * change_of(right));
}

static int in_order(const void *a, const void *b, void *sorting) {
    const Entry *left = a, *right = b;
    int order = by_key(left, right, sorting);
    order = order ? order : strverscmp(left->device->host, right->device->host);
    order = order ? order : strverscmp(left->device->uid, right->device->uid);
    order = order ? order : ORDER(left->board, right->board);
    return order ? order : ORDER(left->device, right->device);
}

static json_t *describe(const Entry *entry, const char *split) {
    const Place *place = &entry->place;
    const Surveyed *device = entry->device;
    json_t *item = view_metric(&entry->board->metric, entry->board->description);
    json_object_update_new(
        item, json_pack("{sI ss ss ss ss ss ss ss so so so so so ss?}", "device_id", (json_int_t)device->id,
                        "host", device->host, "uid", device->uid, "model", entry->board->model, "platform",
                        entry->board->platform, "driver", device->driver, "time",
                        clock_format(place->time).text, "status", entry_status(entry), "latest",
                        place->latest >= 0 ? view_number(place->latest) : json_null(), "value",
                        view_number(place->value), "reference", view_number(place->reference), "change",
                        view_fraction(change_of(entry)), "noise",
                        entry->board->knows_noise ? view_fraction(place->shown_noise) : json_null(),
                        "standing", entry_standing(entry)));
    if (split && text_starts_with(split, "label:"))
        json_object_set_new(item, "label", json_string(device->label));
    return item;
}

json_t *view_standings(const Survey *survey, const json_t *filter, Paging paging) {
    const char *sort = text_field(filter, "sort") ? text_field(filter, "sort") : "change";
    Sorting sorting = {sort + (*sort == '-'), *sort == '-' ? -1 : 1};
    Entries entries = {0};
    Entry entry;
    /* Only those up to the page's end are kept, and sorted whenever as many again have come in. */
    size_t total = 0, wanted = paging.start + paging.limit;
    bool is_full = false;
    for (Walk walk = {0}; survey_next(survey, &walk, &entry); total++) {
        if (!is_full || in_order(&entry, &entries.items[wanted - 1], &sorting) < 0)
            list_add(&entries, entry);
        if (entries.count / 2 < wanted)
            continue;
        qsort_r(entries.items, entries.count, sizeof entry, in_order, &sorting);
        entries.count = wanted;
        is_full = true;
    }
    if (entries.count > 0)
        qsort_r(entries.items, entries.count, sizeof entry, in_order, &sorting);
    json_t *items = json_array();
    for (size_t i = paging.start; i < entries.count && i - paging.start < paging.limit; i++)
        json_array_append_new(items, describe(&entries.items[i], text_field(filter, "split")));
    free(entries.items);
    return view_list(items, total, paging);
}
