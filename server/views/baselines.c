#include "server/views/baselines.h"

#include <inttypes.h>
#include <math.h>

#include "server/views/survey.h"

/* For a device with one run, whose noise is only assumed. Otherwise analysis has its own thresholds. */
#define SIGMAS 5

enum {
    KEY,
    ITEM,
    LEAST_DIP,
    LEAST_OUTLIER,
    BEFORE_REGRESSION,
    IS_ACCEPTED
};

/* `tolerance` is the loss of speed that one run may show by chance. */
static void add_norm(json_t *item, const char *name, double value, double tolerance) {
    if (value > 0 && isfinite(value) && isfinite(tolerance))
        json_object_set_new(item, name, json_pack("{sf sf}", "value", value, "tolerance", tolerance));
}

/* A regression must not become the past that excuses it, until an admin accepts it. */
static void add_norms(json_t *item, const Place *place, const Rows *norms, size_t row) {
    double dip = fmax(rows_number(norms, row, LEAST_DIP), -expm1(-SIGMAS * place->noise));
    double before = rows_number(norms, row, BEFORE_REGRESSION);
    add_norm(item, "past", isnan(before) ? place->value : before, dip);
    if (!rows_true(norms, row, IS_ACCEPTED))
        add_norm(item, "cohort", place->reference, hypot(rows_number(norms, row, LEAST_OUTLIER), dip));
}

static json_t *gather(const Survey *survey, const Rows *norms) {
    json_t *items = json_array();
    AUTO(json_t) *rows_by_key = json_object();
    for (size_t row = 0; row < rows_count(norms); row++) {
        json_array_append_new(items, allocated(json_loads(rows_text(norms, row, ITEM), 0, NULL)));
        json_object_set_new(rows_by_key, rows_text(norms, row, KEY), json_integer((json_int_t)row));
    }
    Entry entry;
    for (Walk walk = {0}; survey_next(survey, &walk, &entry);) {
        AUTO_FREE char *key = text_format("%" PRId64 " %d %s", entry.device->id, entry.board->metric.method,
                                          entry.board->metric.name);
        const json_t *found = json_object_get(rows_by_key, key);
        size_t row = (size_t)json_integer_value(found);
        if (found)
            add_norms(json_array_get(items, row), &entry.place, norms, row);
    }
    return items;
}

json_t *baselines_of_host(Store *store, const char *host, Error *error) {
    AUTO(json_t) *filter = json_pack("{ss}", "host", host);
    AUTO(Survey) survey = {0};
    AUTO(Rows) *norms = store_query(store, "load_norms", PARAMETERS(host), error);
    return norms && survey_load(store, filter, false, &survey, error) ? gather(&survey, norms) : NULL;
}

json_t *baselines_of_models(Store *store, const json_t *models, Error *error) {
    AUTO(json_t) *names = json_array();
    for (size_t i = 0; i < json_array_size(models); i++)
        json_array_append_new(names, json_string(json_string_value(json_array_get(models, i))));
    AUTO_FREE char *text = allocated(json_dumps(names, 0));
    AUTO(Rows) *rows = store_query(store, "load_reference_values", PARAMETERS(text), error);
    json_t *items = rows ? json_array() : NULL;
    for (size_t row = 0; row < rows_count(rows); row++) {
        json_t *item = allocated(json_loads(rows_text(rows, row, 0), 0, NULL));
        int area = text_index(rows_text(rows, row, 3), AREA_NAMES);
        double tolerance = rows_number(rows, row, 2),
               usual =
                   area_tolerances(area < 0 ? area_guess(text_field(item, "metric")) : (Area)area)->reference;
        add_norm(item, "reference", rows_number(rows, row, 1), tolerance > 0 ? tolerance : -expm1(-usual));
        json_array_append_new(items, item);
    }
    return items;
}
