/* Text that is too long to hold, a page at a time. No connection to the database is held between pages, so a
 * slow reader costs the pool nothing. */
#pragma once

#include "server/store/store.h"

#define EXPORT_MOST_KEYS 4

/* The query takes the filter, the page's size and the last key, and gives the key and then the columns. */
typedef struct Sheet {
    const char *query; /* NULL ends a table */
    const char *header;
    void (*append_row)(const struct Sheet *sheet, const Rows *rows, size_t row, Buffer *text);
    const char *layout; /* for append_row */
    size_t keys;
    const char *first_key[EXPORT_MOST_KEYS];
} Sheet;

/* In sheets.c. */
extern const Sheet SHEETS_OF_MEASUREMENTS[], SHEETS_OF_FINDINGS[], SHEETS_OF_METRICS[];

typedef struct Export Export;

/* Of a table of sheets, one after the other. */
Export *export_open(Store *store, const Sheet *sheets, const json_t *filter);
void export_close(Export *export);

/* Appends the next text. At the end it appends nothing. */
bool export_next(Export *export, Buffer *text, Error *error);
