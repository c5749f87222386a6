#include "server/import/cells.h"

#include <string.h>

#define DIGITS "0123456789"

static bool is_whole(const char *cell) {
    return *cell && !cell[strspn(cell, DIGITS)];
}

static bool is_plain_number(const char *cell) {
    return strspn(cell, DIGITS) > 0 && !cell[strspn(cell, DIGITS ".")];
}

/* "" after the last. */
static const char *cell_after(const Row *row, size_t place) {
    return place + 1 < row->table->header.count ? row->cells[place + 1] : "";
}

static bool is_like_thousands(const Row *row, size_t place) {
    const char *cell = row->cells[place], *next = cell_after(row, place);
    return row->table->delimiter == ',' && is_whole(cell) && strlen(cell) <= 3 && *cell != '0' &&
           is_plain_number(next) && strspn(next, DIGITS) == 3;
}

bool cells_survey(ValueColumn *column, const Row *row, Error *error) {
    size_t place = (size_t)row->table->places[column->value];
    const char *next = cell_after(row, place);
    numbers_survey(&column->marks, row->cells[place]);
    column->fewest_cells =
        column->rows++ ? min_u64(column->fewest_cells, row->written_cells) : row->written_cells;
    column->has_words_after_value |= *next && !strpbrk(next, DIGITS);
    column->rows_like_thousands += is_like_thousands(row, place);
    return table_check_utf8(row->cells, row->table->header.count, error);
}

/* Two numbers side by side are nothing odd. They are where the row has more cells than others, or where the
 * second stands among words or has a leading zero. */
static bool is_cut(const ValueColumn *column, const Row *row, size_t place) {
    const char *next = cell_after(row, place);
    bool is_longer =
        row->written_cells > column->fewest_cells || row->written_cells > row->table->header.count;
    if (place != (size_t)row->table->places[column->value])
        return is_longer && is_like_thousands(row, place);
    if (is_like_thousands(row, place))
        return is_longer || column->has_words_after_value || *next == '0';
    return (is_longer || column->has_words_after_value) && row->table->delimiter == ',' &&
           !column->marks.has_point && column->marks.given != '.' && is_whole(row->cells[place]) &&
           is_whole(next);
}

bool cells_read_value(const ValueColumn *column, const Row *row, double *value, Error *error) {
    const char *unit = row_cell(row, column->unit);
    for (size_t place = 0; place <= (size_t)row->table->places[column->value]; place++)
        if (is_cut(column, row, place))
            return fail_invalid(
                error,
                "'%s,%s' may be one number or two cells; put a number with a comma in quotes, "
                "or give every row all of its cells",
                row->cells[place], cell_after(row, place));
    if (is_plain_number(unit) && !text_equal(unit, "1"))
        return fail_invalid(error, "unit: '%s' is a number; a cell with a '%c' in it needs quotes", unit,
                            row->table->delimiter);
    return numbers_read_cell(row_cell(row, column->value), &column->marks, row->table->delimiter, value,
                             error) ||
           fail_within(error, "value");
}

bool cells_say_yes(const char *cell) {
    static const char *const NO[] = {"",    "false",  "f",    "no",    "n",      "0",    "0.0", "0,0",
                                     "off", "-",      "none", "null",  "nan",    "na",   "n/a", "#n/a",
                                     "\\N", "falsch", "faux", "falso", "onwaar", "nein", "non"};
    for (size_t i = 0; i < COUNT_OF(NO); i++)
        if (strcasecmp(cell, NO[i]) == 0)
            return false;
    return true;
}
