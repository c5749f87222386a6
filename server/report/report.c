#include "server/report/report.h"

#include "common/cli/phrase.h"
#include "common/documents/fields.h"
#include "server/report/batch_page.h"
#include "server/report/device_page.h"
#include "server/report/html.h"
#include "server/views/baselines.h"

#define MOST_ROWS 10000

bool report_check_filter(const json_t *filter, Error *error) {
    if (text_field(filter, "device") && !text_field(filter, "host"))
        return fail_invalid(error, "a report on a device also needs its host");
    return json_object_get(filter, "label") || json_object_get(filter, "host") ||
           fail_invalid(error, "a report needs a label or a host");
}

static json_t *load_rows(Store *store, const json_t *filter, Error *error) {
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    AUTO(Rows) *rows =
        store_query(store, "load_report_rows", PARAMETERS(text, text_of_integer(MOST_ROWS + 1).text), error);
    if (!rows)
        return NULL;
    if (rows_count(rows) == 0)
        return fail_null(error, ERROR_ABSENT, "no host or device matches, so nothing has been tested");
    if (rows_count(rows) > MOST_ROWS)
        return fail_null(error, ERROR_INVALID,
                         "a report has at most %d devices; narrow it with another label or a model",
                         MOST_ROWS);
    json_t *items = json_array();
    for (size_t row = 0; row < rows_count(rows); row++)
        json_array_append_new(items,
                              allocated(json_loads(rows_text(rows, row, 0), JSON_DECODE_INT_AS_REAL, NULL)));
    return items;
}

static json_t *load_references(Store *store, const json_t *rows, Error *error) {
    AUTO(json_t) *models = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(models, json_object_get(json_array_get(rows, i), "model"));
    return baselines_of_models(store, models, error);
}

static void assess(Batch *batch, const json_t *rows, const Survey *survey, const json_t *references) {
    AUTO(json_t) *places = json_object();
    Entry entry;
    for (size_t i = 0; i < batch->count; i++) {
        batch->items[i].row = json_array_get(rows, i);
        json_object_set_new(places, words_format("%.0f", html_number(batch->items[i].row, "device_id")).text,
                            json_integer((json_int_t)i));
    }
    for (Walk walk = {0}; survey_next(survey, &walk, &entry);) {
        const json_t *place = json_object_get(places, text_of_integer(entry.device->id).text);
        if (place)
            assessment_add_entry(&batch->items[json_integer_value(place)], &entry, references);
    }
    for (Assessment *assessment = batch->items; assessment < batch->items + batch->count; assessment++) {
        assessment_conclude(assessment, batch->burn_s);
        batch->verdict = assessment->verdict > batch->verdict ? assessment->verdict : batch->verdict;
    }
}

/* The rows come last, so that a run which arrives meanwhile shows as pending or with its findings. */
bool report_make(Store *store, const json_t *filter, Buffer *page, Acceptance *verdict, Error *error) {
    AUTO(Survey) survey = {0};
    AUTO(Rows) *simulated = store_query(store, "is_simulated", NO_PARAMETERS, error);
    AUTO(json_t) *rows = simulated && survey_load(store, filter, false, &survey, error)
                             ? load_rows(store, filter, error)
                             : NULL;
    AUTO(json_t) *references = rows ? load_references(store, rows, error) : NULL;
    if (!references)
        return false;
    AUTO_FREE Batch batch = {array_of(Assessment, json_array_size(rows)), json_array_size(rows),
                             .is_simulated = rows_true(simulated, 0, 0)};
    if (text_field(filter, "burn"))
        phrase_read_span(text_field(filter, "burn"), &batch.burn_s, error);
    assess(&batch, rows, &survey, references);
    batch_page_begin(&batch, filter, page);
    bool ok = true;
    for (size_t i = 0; i < batch.count; i++) {
        ok = ok && (!text_field(filter, "device") ||
                    device_page_write(store, &batch.items[i], &survey, references, page, error));
        texts_free(&batch.items[i].reasons);
    }
    batch_page_end(page);
    *verdict = batch.verdict;
    return ok;
}
