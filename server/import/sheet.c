#include "server/import/sheet.h"

#include <string.h>

#include "common/units.h"
#include "server/export/csv.h"
#include "server/import/cells.h"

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
    ValueColumn values;
    DateOrders orders;
    const char *names[COUNT_OF(COLUMNS)]; /* of the COLUMNS in this file */
    json_t *ours;                         /* the name for each header that --column gives one */
} Reader;

/* One number or date that can be read only one way settles the others. */
static bool survey(void *context, const Row *row, Error *error) {
    Reader *reader = context;
    reader->orders = dates_narrow(reader->orders, row_cell(row, TIME));
    return cells_survey(&reader->values, row, error);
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
        return fail_invalid(error, "better: must be higher or lower, not '%s'", better);
    *series = (BatchSeries){
        .metric = text_of(row, METRIC), .unit = text_of(row, UNIT), .method = method, .line = row->line};
    series->is_lower_better = *better ? strcasecmp(better, "lower") == 0 : unit_is_lower_better(series->unit);
    return true;
}

/* Where a run's rows differ, the first text in byte order stands, so that the rows' order does not matter. */
static bool add_context(const Reader *reader, const Row *row, json_t *context, Error *error) {
    const Texts *header = &row->table->header;
    for (size_t i = 0; i < header->count; i++) {
        const char *name = header->items[i], *cell = csv_original_text(row->cells[i]);
        if (!*cell || text_index(name, reader->names) >= 0 || text_index(name, COLUMNS) >= 0)
            continue;
        name = text_field(reader->ours, name) ? text_field(reader->ours, name) : name;
        if (text_equal(name, "disturbed") && !cells_say_yes(cell))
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
    return (dates_read(row_cell(row, TIME), reader->orders, &run.time, error) ||
            fail_within(error, "time")) &&
           cells_read_value(&reader->values, row, &value, error) && read_series(row, &series, error) &&
           batch_add_run(reader->batch, run, &number, error) &&
           add_context(reader, row, reader->batch->runs.items[number].context, error) &&
           batch_add_value(reader->batch, number, series, value, error);
}

/* Any other name is one for the context, but a slip must not send a column there. */
static bool rename_columns(json_t *columns, Reader *reader, Error *error) {
    const char *key = NULL;
    const json_t *value = NULL;
    memcpy(reader->names, COLUMNS, sizeof COLUMNS);
    json_object_foreach (columns, key, value) {
        AUTO_FREE char *ours = text_lower(text_clean(key)),
                       *theirs = text_lower(text_clean(json_string_value(value)));
        int place = text_index(ours, COLUMNS);
        json_object_set_new(reader->ours, theirs, json_string(ours));
        if (place >= 0)
            reader->names[place] = json_object_iter_key(json_object_iter_at(reader->ours, theirs));
        for (const char *const *column = COLUMNS; place < 0 && *column; column++)
            if (text_distance(ours, *column) <= 1 + (strlen(ours) > 4) || text_equal(theirs, *column))
                return fail_invalid(error, "--column %s=%s: did you mean '%s'? Our name comes first", key,
                                    json_string_value(value), *column);
    }
    return true;
}

static bool check_header(const Reader *reader, const Table *table, Error *error) {
    const char *theirs = NULL;
    const json_t *ours = NULL;
    json_object_foreach (reader->ours, theirs, ours)
        if (!texts_have(&table->header, theirs))
            return fail_invalid(error, "the header lacks the column '%s'", theirs);
    return table_check_utf8(table->header.items, table->header.count, error);
}

/* Where every row is so, nothing shows which it is. */
static void warn_of_thousands(const Reader *reader, const Table *table) {
    if (reader->values.rows > 0 && reader->values.rows_like_thousands == reader->values.rows)
        texts_add(
            &reader->batch->warnings,
            text_format("each value and the '%s' after it look like one number, such as 4,610; if they are, "
                        "put it in quotes, since they are read as two",
                        table->header.items[table->places[VALUE] + 1]));
}

bool sheet_read(const char *text, const ImportOptions *options, Batch *batch, Error *error) {
    Table table = {0};
    AUTO(json_t) *ours = json_object();
    Reader reader = {
        batch, {VALUE, UNIT, .marks = {.given = options->decimal_mark}}, options->date_orders, .ours = ours};
    const Origin *given = &options->origin;
    bool ok =
        rename_columns(options->columns, &reader, error) &&
        table_find(text, reader.names, DRIVER, &table, error) &&
        ((!given->is_host_given && !given->is_time_given && !given->model && !given->device) ||
         fail_invalid(error, "names its own hosts, times, models and devices; --host, --time, --model and "
                             "--device are for clpeak's files and other tools' output")) &&
        (check_header(&reader, &table, error) || fail_within(error, "line %zu", table.body_line - 1)) &&
        table_each(&table, survey, &reader, error) && table_each(&table, add_row, &reader, error);
    if (ok)
        warn_of_thousands(&reader, &table);
    texts_free(&table.header);
    return ok;
}
