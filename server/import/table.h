/* CSV as people and spreadsheets save it: finds the header and the delimiter, and walks the rows. */
#pragma once

#include "common/error.h"
#include "common/text.h"

#define TABLE_MOST_NAMES 16

/* The caller frees `header` either way. */
typedef struct {
    Texts header;                 /* in lower case */
    int places[TABLE_MOST_NAMES]; /* of each name in the header; -1 if it is absent */
    size_t required;
    char delimiter;
    const char *body;
    size_t body_line;
} Table;

typedef struct {
    const Table *table;
    size_t line;          /* where it starts */
    char **cells;         /* trimmed; as many as the header has */
    size_t written_cells; /* before that */
} Row;

/* `names` ends with NULL, and its first `required` must be there. Gives ERROR_ABSENT if nothing looks like
 * such a header. */
bool table_find(const char *text, const char *const *names, size_t required, Table *table, Error *error);

/* Leaves out blank rows, comments and repeats of the header. An error gets the line's number. */
bool table_each(const Table *table, bool (*visit)(void *context, const Row *row, Error *error), void *context,
                Error *error);

bool table_check_utf8(char *const *cells, size_t count, Error *error);

/* By its place among the names; "" if the column is absent. */
static inline const char *row_cell(const Row *row, size_t name) {
    return row->table->places[name] < 0 ? "" : row->cells[row->table->places[name]];
}
