/* Devices, hosts or runs side by side, each against the first. */
#include <math.h>
#include <string.h>

#include "common/documents/document.h"
#include "server/analysis/areas.h"
#include "server/analysis/contrast.h"
#include "server/analysis/levels.h"
#include "server/store/filter.h"
#include "server/views/views.h"

/* The columns of load_sides, and of load_run_results. */
enum {
    PLACE,
    DEVICE_IDS,
    RUN,
    HEADING,
    BODY
};
enum {
    METRIC,
    METHOD,
    UNIT,
    BETTER,
    DESCRIPTION,
    STATUS,
    VALUE,
    SPREAD
};

typedef struct {
    Pool pool;
    const char *fault;  /* the status of a result without a value */
    double noise;       /* of one run of the side's device; 0 if it is not known */
    const Board *board; /* of its devices' cohort; NULL if they have none, or several */
    Pool references;    /* what they should read */
    bool is_unusual;    /* one of them is slow or fast for its cohort, or is not judged */
} Cell;

typedef struct {
    Metric metric;
    const char *description;
    bool assumes_noise;
    Cell cells[FILTER_MOST_SIDES];
} Line;

typedef struct {
    Rows *sides, *results[FILTER_MOST_SIDES];
    Survey survey;
    LIST_OF(Line) lines;
} Comparison;

static int by_metric(const void *a, const void *b) {
    const Metric *left = a, *right = b;
    int order = strcmp(left->name, right->name);
    order = order ? order : ORDER(left->method, right->method);
    order = order ? order : strcmp(left->unit, right->unit);
    return order ? order : ORDER(left->lower_is_better, right->lower_is_better);
}

static Line *line_of(Comparison *comparison, Metric metric, const char *description) {
    for (size_t i = comparison->lines.count; i-- > 0;)
        if (by_metric(&comparison->lines.items[i].metric, &metric) == 0)
            return &comparison->lines.items[i];
    list_add(&comparison->lines, ((Line){.metric = metric, .description = description}));
    return &comparison->lines.items[comparison->lines.count - 1];
}

static bool lists(const char *ids, int64_t id) {
    for (char *end = NULL; *ids; ids = end + (*end == ','))
        if (strtoll(ids, &end, 10) == id)
            return true;
    return false;
}

static void add_places(Comparison *comparison, size_t side) {
    Entry entry;
    for (Walk walk = {0}; survey_next(&comparison->survey, &walk, &entry);) {
        if (!lists(rows_text(comparison->sides, side, DEVICE_IDS), entry.device->id))
            continue;
        Line *line = line_of(comparison, entry.board->metric, entry.board->description);
        Cell *cell = &line->cells[side];
        line->assumes_noise |= !entry.board->knows_noise;
        cell->noise = isnan(entry.place.noise) ? 0 : entry.place.noise;
        cell->board = !cell->references.count || cell->board == entry.board ? entry.board : NULL;
        pool_add(&cell->references, entry.place.reference, 0);
        if (comparison->results[side])
            continue;
        cell->is_unusual |= !text_equal(entry_standing(&entry), "normal");
        if (isnan(entry.place.value))
            cell->fault = entry_status(&entry);
        else
            pool_add(&cell->pool, entry.place.value, entry.place.error);
    }
}

static void add_results(Comparison *comparison, size_t side) {
    const Rows *rows = comparison->results[side];
    for (size_t row = 0; rows && row < rows_count(rows); row++) {
        Metric metric = {rows_text(rows, row, METRIC), rows_text(rows, row, UNIT),
                         (int)rows_integer(rows, row, METHOD),
                         text_equal(rows_text(rows, row, BETTER), "lower")};
        Line *line = line_of(comparison, metric, rows_text(rows, row, DESCRIPTION));
        Cell *cell = &line->cells[side];
        line->assumes_noise |= cell->noise == 0;
        cell->is_unusual =
            !cell->board || !(fabs(log(rows_number(rows, row, VALUE) / pool_value(&cell->references))) <=
                              -log1p(-cell->board->least_outlier));
        if (text_equal(rows_text(rows, row, STATUS), "ok"))
            pool_add(&cell->pool, rows_number(rows, row, VALUE),
                     cell->noise > 0 ? cell->noise : fmax(ASSUMED_SPREAD, rows_number(rows, row, SPREAD)));
        else
            cell->fault = rows_text(rows, row, STATUS);
    }
}

static bool is_speed(const Line *line) {
    return role_of(line->metric.name) == ROLE_SPEED;
}

/* Healthy siblings differ too, and enough runs prove it. That does not hold for a device against itself, nor
 * where a driver or a kind of hardware gives the two another reference. */
static bool are_healthy_siblings(const Comparison *comparison, const Line *line, size_t side) {
    const Cell *cell = &line->cells[side], *baseline = &line->cells[0];
    return cell->board && cell->board == baseline->board && !cell->is_unusual && !baseline->is_unusual &&
           !text_equal(rows_text(comparison->sides, side, DEVICE_IDS),
                       rows_text(comparison->sides, 0, DEVICE_IDS)) &&
           fabs(log(pool_value(&cell->references) / pool_value(&baseline->references))) <
               CONTRAST_LEAST_NOTABLE;
}

static json_t *describe_cell(const Comparison *comparison, const Line *line, size_t side) {
    const Cell *cell = &line->cells[side];
    const Pool *pool = &cell->pool;
    if (!pool->count && !cell->fault)
        return json_null();
    json_t *item = json_pack("{so ss}", "value", view_number(pool_value(pool)), "status",
                             cell->fault ? cell->fault : "ok");
    if (pool->count > 1)
        json_object_set_new(item, "slowest",
                            view_number(line->metric.lower_is_better ? pool->most : pool->least));
    Contrast contrast = contrast_of(pool, &line->cells[0].pool, line->metric.lower_is_better,
                                    are_healthy_siblings(comparison, line, side));
    if (side > 0 && contrast.verdict && is_speed(line))
        json_object_update_new(item, json_pack("{so so so ss}", "ratio", view_number(contrast.ratio), "low",
                                               view_number(contrast.low), "high", view_number(contrast.high),
                                               "verdict", contrast.verdict));
    return item;
}

static json_t *describe_lines(Comparison *comparison) {
    json_t *metrics = json_array();
    list_sort(&comparison->lines, by_metric);
    for (size_t i = 0; i < comparison->lines.count; i++) {
        const Line *line = &comparison->lines.items[i];
        json_t *cells = json_array();
        AUTO(json_t) *item = view_metric(&line->metric, line->description);
        bool is_empty = true;
        for (size_t side = 0; side < rows_count(comparison->sides); side++) {
            json_array_append_new(cells, describe_cell(comparison, line, side));
            is_empty &= json_is_null(json_array_get(cells, side));
        }
        json_object_update_new(item, json_pack("{sb so}", "assumes_noise",
                                               line->assumes_noise && is_speed(line), "sides", cells));
        if (!is_empty)
            json_array_append(metrics, item);
    }
    return metrics;
}

/* Only lines can be laid over each other. */
static json_t *curves_of(const char *body) {
    AUTO(json_t) *run = document_parse(body, strlen(body), &(Error){0});
    json_t *curves = json_array(), *result = NULL, *curve = NULL;
    size_t i = 0, j = 0;
    json_array_foreach (json_object_get(run, "results"), i, result)
        json_array_foreach (json_object_get(result, "curves"), j, curve)
            if (text_equal(text_field(curve, "kind"), "line"))
                json_array_append(curves, curve);
    return curves;
}

static json_t *describe(Comparison *comparison) {
    json_t *sides = json_array();
    for (size_t side = 0; side < rows_count(comparison->sides); side++) {
        json_t *heading = allocated(json_loads(rows_text(comparison->sides, side, HEADING), 0, NULL));
        json_object_set_new(heading, "curves", curves_of(rows_text(comparison->sides, side, BODY)));
        json_array_append_new(sides, heading);
        add_places(comparison, side);
        add_results(comparison, side);
    }
    return json_pack("{so so}", "sides", sides, "metrics", describe_lines(comparison));
}

static bool load(Store *store, const json_t *filter, Comparison *comparison, Error *error) {
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    const Rows *sides = comparison->sides = store_query(store, "load_sides", PARAMETERS(text), error);
    const json_t *asked = json_object_get(filter, "of");
    AUTO(Buffer) ids = {0};
    bool ok = sides;
    for (size_t side = 0; ok && side < json_array_size(asked); side++) {
        if (side >= rows_count(sides) || rows_integer(sides, side, PLACE) != (int64_t)side + 1) {
            ok = fail_as(error, ERROR_ABSENT, "of: there are no results of %s",
                         json_string_value(json_array_get(asked, side)));
            break;
        }
        buffer_format(&ids, "%s%s", side ? "," : "", rows_text(sides, side, DEVICE_IDS));
        if (*rows_text(sides, side, RUN))
            ok = (comparison->results[side] =
                      store_query(store, "load_run_results", PARAMETERS(rows_text(sides, side, RUN)), error));
    }
    AUTO(json_t) *devices = json_pack("{ss?}", "device_id", ids.data);
    ok = ok && survey_load(store, devices, true, &comparison->survey, error);
    return ok;
}

json_t *view_comparison(Store *store, const json_t *filter, Error *error) {
    Comparison comparison = {0};
    json_t *document = load(store, filter, &comparison, error) ? describe(&comparison) : NULL;
    for (size_t side = 0; side < FILTER_MOST_SIDES; side++)
        rows_free(comparison.results[side]);
    rows_free(comparison.sides);
    survey_free(&comparison.survey);
    free(comparison.lines.items);
    return document;
}
