#include "server/import/sheet.h"

#include <string.h>

#include "server/export/csv.h"
#include "server/import/numbers.h"
#include "server/import/table.h"

enum {
    TIME,
    HOST,
    DEVICE,
    MODEL,
    METRIC,
    VALUE,
    UNIT,
    DRIVER,
    PLATFORM,
    METHOD,
    BETTER
};

static const char *const COLUMNS[] = {"time", "host",   "device",   "model",  "metric", "value",
                                      "unit", "driver", "platform", "method", "better", NULL};

typedef struct {
    Batch *batch;
    Marks marks;
    DateOrder order;
} Reader;

/* One number or date that can be read only one way settles the others. */
static bool survey(void *context, const Row *row, Error *error) {
    Reader *reader = context;
    numbers_survey(&reader->marks, row_cell(row, VALUE));
    if (reader->order == DATES_UNKNOWN)
        reader->order = dates_evident_order(row_cell(row, TIME));
    return table_check_utf8(row->cells, row->table->header.count, error);
}

static const char *text_of(const Row *row, size_t column) {
    return csv_original_text(row_cell(row, column));
}

static bool read_series(const Row *row, BatchSeries *series, Error *error) {
    const char *better = row_cell(row, BETTER);
    int method = 1;
    if (!numbers_read_method(row_cell(row, METHOD), &method, error))
        return false;
    if (*better && strcasecmp(better, "lower") != 0 && strcasecmp(better, "higher") != 0)
        return fail_invalid(error, "better: is higher or lower, not '%s'", better);
    *series = (BatchSeries){
        .metric = text_of(row, METRIC), .unit = text_of(row, UNIT), .method = method, .line = row->line};
    series->is_lower_better =
        *better ? strcasecmp(better, "lower") == 0 : batch_is_unit_of_time(series->unit);
    return true;
}

/* Where a run's rows differ, the first text in byte order stands, so that the rows' order does not matter. */
static bool add_context(const Row *row, json_t *context, Error *error) {
    const Texts *header = &row->table->header;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->items[i], *cell = csv_original_text(row->cells[i]);
        if (!*cell || text_index(name, COLUMNS) >= 0)
            continue;
        if (!*name && i > 0) /* a first column without a name is a data frame's row numbers */
            return fail_invalid(error, "'%s' stands in column %zu, which has no name in the header", cell,
                                i + 1);
        if (*name && (!text_field(context, name) || strcmp(cell, text_field(context, name)) < 0))
            json_object_set_new(context, name, json_string(cell));
    }
    return true;
}

static bool add_row(void *context, const Row *row, Error *error) {
    Reader *reader = context;
    BatchRun run = {.device = {text_of(row, HOST), text_of(row, DEVICE), text_of(row, PLATFORM)},
                    .model = text_of(row, MODEL),
                    .driver = text_of(row, DRIVER),
                    .line = row->line};
    BatchSeries series;
    double value = 0;
    size_t number = 0;
    return (dates_read(row_cell(row, TIME), reader->order, &run.time, error) || fail_within(error, "time")) &&
           (numbers_read_cell(row_cell(row, VALUE), &reader->marks, row->table->delimiter, &value, error) ||
            fail_within(error, "value")) &&
           read_series(row, &series, error) && batch_add_run(reader->batch, run, &number, error) &&
           add_context(row, reader->batch->runs.items[number].context, error) &&
           batch_add_value(reader->batch, number, series, value, error);
}

bool sheet_read(const char *text, const ImportOptions *options, Batch *batch, Error *error) {
    Table table;
    Reader reader = {.batch = batch, .marks = {.given = options->decimal_mark}, .order = options->date_order};
    bool ok =
        table_find(text, COLUMNS, DRIVER, &table, error) &&
        ((!options->host && !options->has_time) ||
         fail_invalid(error, "names its own hosts and times; --host and --time are for clpeak's files")) &&
        (table_check_utf8(table.header.items, table.header.count, error) ||
         fail_within(error, "line %zu", table.body_line - 1)) &&
        table_each(&table, survey, &reader, error) && table_each(&table, add_row, &reader, error);
    texts_free(&table.header);
    return ok;
}
