/* The CSV files, a page at a time. No connection to the database is held between pages, so a slow reader
 * costs the pool nothing. */
#pragma once

#include "server/store/store.h"

typedef struct Sheet Sheet;
extern const Sheet SHEET_MEASUREMENTS, SHEET_FINDINGS;

typedef struct Export Export;

Export *export_open(Store *store, const Sheet *sheet, const json_t *filter);
void export_close(Export *export);

/* Appends the next page, the first with the header. After the last it appends nothing. */
bool export_next(Export *export, Buffer *text, Error *error);
