/* The cells that a sheet of measurements and a sheet of reference figures have in common. */
#pragma once

#include "server/import/numbers.h"
#include "server/import/table.h"

/* What the rows of a sheet show about its values. Starts with the first three fields. */
typedef struct {
    size_t value, unit; /* among the table's names */
    Marks marks;
    size_t fewest_cells;
    bool has_words_after_value;
    size_t rows, rows_like_thousands; /* whose value and next cell read as 4,610 */
} ValueColumn;

/* Every row goes through this, before any is read. It also checks that the row is UTF-8. */
bool cells_survey(ValueColumn *column, const Row *row, Error *error);

/* Fails also where a comma without quotes may have cut a number in two. */
bool cells_read_value(const ValueColumn *column, const Row *row, double *value, Error *error);

/* False for an empty cell, and for the ways in which spreadsheets and programs say no. */
bool cells_say_yes(const char *cell);
