#include "server/views/survey.h"

#include <math.h>
#include <string.h>

#include "server/store/packing.h"

typedef struct {
    const char *filter;
    bool describe;
    Survey *survey;
} Loading;

static bool fetch(Transaction *transaction, void *context, Error *error) {
    const Loading *loading = context;
    Survey *survey = loading->survey;
    survey->device_rows =
        transaction_query_binary(transaction, "load_members", PARAMETERS(loading->filter), error);
    if (survey->device_rows)
        survey->board_rows = transaction_query_binary(
            transaction, "load_boards", PARAMETERS(loading->filter, loading->describe ? "true" : "false"),
            error);
    return survey->board_rows;
}

static Board board_at(const Rows *rows, size_t row) {
    return (Board){.cohort = rows_text(rows, row, 0),
                   .model = rows_text(rows, row, 1),
                   .platform = rows_text(rows, row, 2),
                   .compute_units = rows_binary_integer(rows, row, 3),
                   .memory_bytes = rows_binary_integer(rows, row, 4),
                   .metric = {rows_text(rows, row, 5), rows_text(rows, row, 7),
                              (int)rows_binary_integer(rows, row, 6),
                              text_equal(rows_text(rows, row, 8), "lower")},
                   .knows_noise = rows_binary_integer(rows, row, 9),
                   .least_outlier = rows_number(rows, row, 13),
                   .description = rows_text(rows, row, 10),
                   .places = rows_text(rows, row, 11),
                   .noises = rows_text(rows, row, 12),
                   .count = rows_size(rows, row, 11) / PACKED_PLACE_BYTES};
}

/* The device's, or the empty one that it would take. Ids are handed out in order, so they need no hashing. */
static const Surveyed **slot_of(const Survey *survey, int64_t id) {
    size_t place = (size_t)id & survey->slot_mask;
    for (size_t step = 1; survey->slots[place] && survey->slots[place]->id != id; step++)
        place = (place + step) & survey->slot_mask;
    return &survey->slots[place];
}

static int by_id(const void *a, const void *b) {
    return ORDER(((const Surveyed *)a)->id, ((const Surveyed *)b)->id);
}

static void index_devices(Survey *survey) {
    list_sort(&survey->devices, by_id);
    while (survey->slot_mask < 2 * survey->devices.count)
        survey->slot_mask = 2 * survey->slot_mask + 1;
    survey->slots = array_of(const Surveyed *, survey->slot_mask + 1);
    for (size_t i = 0; i < survey->devices.count; i++)
        *slot_of(survey, survey->devices.items[i].id) = &survey->devices.items[i];
}

bool survey_load(Store *store, const json_t *filter, bool describe, Survey *survey, Error *error) {
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    bool ok = store_transact(store, fetch, &(Loading){text, describe, survey}, error);
    if (!ok)
        return false;
    if (text_field(filter, "from"))
        clock_read(text_field(filter, "from"), &survey->from);
    const Rows *rows = survey->device_rows;
    for (size_t row = 0; row < rows_count(rows); row++)
        list_add(&survey->devices,
                 ((Surveyed){rows_binary_integer(rows, row, 0), rows_binary_integer(rows, row, 1),
                             rows_text(rows, row, 2), rows_text(rows, row, 3), rows_text(rows, row, 4),
                             rows_text(rows, row, 5)}));
    index_devices(survey);
    for (size_t row = 0; row < rows_count(survey->board_rows); row++)
        list_add(&survey->boards, board_at(survey->board_rows, row));
    return true;
}

void survey_free(Survey *survey) {
    free(survey->devices.items);
    free(survey->slots);
    free(survey->boards.items);
    rows_free(survey->device_rows);
    rows_free(survey->board_rows);
}

bool survey_next(const Survey *survey, Walk *walk, Entry *entry) {
    for (; survey->devices.count > 0 && walk->board < survey->boards.count; walk->board++, walk->index = 0) {
        entry->board = &survey->boards.items[walk->board];
        while (walk->index < entry->board->count) {
            size_t index = walk->index++;
            entry->device = *slot_of(survey, packing_device_id(entry->board->places, index));
            if (!entry->device || (walk->picked && !walk->picked[entry->device - survey->devices.items]))
                continue;
            entry->place = packing_read_place(entry->board->places, entry->board->noises, index);
            if (entry->place.time >= survey->from)
                return true;
        }
    }
    return false;
}

const char *entry_status(const Entry *entry) {
    double latest = entry->place.latest;
    if (latest >= 0)
        return "ok";
    return latest == VALUE_TIMEOUT ? "timeout" : failure_of(latest) ? "failed" : "unsupported";
}

const char *entry_standing(const Entry *entry) {
    if (isnan(entry->place.distance))
        return NULL;
    return place_is_slow(&entry->place) ? "slow" : entry->place.distance > 1 ? "fast" : "normal";
}
