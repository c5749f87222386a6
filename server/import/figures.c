#include "server/import/figures.h"

#include "common/list.h"
#include "common/stats.h"
#include "server/admin/references.h"
#include "server/export/csv.h"
#include "server/import/cells.h"
#include "server/import/source.h"

enum {
    METRIC,
    VALUE,
    UNIT,
    METHOD,
    MODEL,
    DISTURBED
};

static const char *const COLUMNS[] = {"metric", "value", "unit", "method", "model", "disturbed", NULL};

typedef struct {
    char *metric, *unit;
    int method;
    size_t line;
    Numbers values;
} Figure;

typedef struct {
    const char *model;
    ValueColumn column;
    LIST_OF(Figure) figures;
    size_t other_rows;
} Reader;

static bool survey(void *context, const Row *row, Error *error) {
    return cells_survey(&((Reader *)context)->column, row, error);
}

static Figure *figure_of(Reader *reader, const Row *row, int method) {
    const char *metric = csv_original_text(row_cell(row, METRIC));
    for (Figure *figure = reader->figures.items; figure < reader->figures.items + reader->figures.count;
         figure++)
        if (figure->method == method && text_equal(figure->metric, metric))
            return figure;
    list_add(&reader->figures, ((Figure){text_copy(metric), text_copy(csv_original_text(row_cell(row, UNIT))),
                                         method, .line = row->line}));
    return &reader->figures.items[reader->figures.count - 1];
}

static bool add_row(void *context, const Row *row, Error *error) {
    Reader *reader = context;
    const char *model = csv_original_text(row_cell(row, MODEL));
    double value = 0;
    int method = 0;
    if ((*model && !text_equal(model, reader->model)) || cells_say_yes(row_cell(row, DISTURBED))) {
        reader->other_rows++;
        return true;
    }
    if (!*row_cell(row, METRIC) || !*row_cell(row, UNIT))
        return fail_invalid(error, "%s: is empty", *row_cell(row, METRIC) ? "unit" : "metric");
    if (!cells_read_value(&reader->column, row, &value, error))
        return false;
    if (!(value > 0))
        return fail_invalid(error, "value: must be above 0");
    if (!numbers_read_method(row_cell(row, METHOD), &method, error))
        return false;
    Figure *figure = figure_of(reader, row, method);
    list_add(&figure->values, value);
    if (!text_equal(figure->unit, csv_original_text(row_cell(row, UNIT))))
        return fail_invalid(error, "unit: is '%s', but '%s' in line %zu", row_cell(row, UNIT), figure->unit,
                            figure->line);
    return reader->figures.count <= REFERENCES_MOST_VALUES ||
           fail_invalid(error, "a reference has at most %d metrics", REFERENCES_MOST_VALUES);
}

static bool read_table(const char *text, Reader *reader, Error *error) {
    Table table;
    bool ok = table_find(text, COLUMNS, METHOD, &table, error);
    if (!ok && error->kind == ERROR_ABSENT)
        error_set(error, ERROR_INVALID, "is not CSV with the header metric,value,unit");
    ok = ok && table_each(&table, survey, reader, error) && table_each(&table, add_row, reader, error);
    texts_free(&table.header);
    return ok && (reader->figures.count > 0 ||
                  fail_invalid(error, "holds no value%s",
                               reader->other_rows ? " of that model, other than disturbed ones" : ""));
}

json_t *figures_read(const char *path, const char *model, const ImportOptions *options, Error *error) {
    SourceFile source = {0};
    Reader reader = {model, .column = {VALUE, UNIT, .marks = {.given = options->decimal_mark}}};
    bool ok =
        (source_read(path, options->encoding, &source, error) && read_table(source.text, &reader, error)) ||
        fail_within(error, "%s", path);
    json_t *figures = ok ? json_array() : NULL;
    for (Figure *figure = reader.figures.items; figure < reader.figures.items + reader.figures.count;
         figure++) {
        if (ok)
            json_array_append_new(figures,
                                  json_pack("{ss si ss sf}", "metric", figure->metric, "method",
                                            figure->method, "unit", figure->unit, "value",
                                            stats_median(figure->values.items, figure->values.count)));
        free(figure->metric);
        free(figure->unit);
        free(figure->values.items);
    }
    free(reader.figures.items);
    buffer_free(&source.content);
    return figures;
}
