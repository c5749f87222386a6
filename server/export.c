#include "server/export.h"

#include <stdlib.h>

#include "server/csv.h"

#define PAGE_ROWS "5000"
#define MOST_KEYS 4

/* The query takes the filter, the page's size and the last key, and gives the key and then the columns. */
struct Sheet {
    const char *query, *header;
    const char *kinds; /* of each column: t is anyone's text, and - a number or a word that the server made */
    size_t keys;
    const char *first_key[MOST_KEYS];
};

const Sheet SHEET_MEASUREMENTS = {
    "export_measurements",
    "time,host,device,model,metric,value,unit,driver,platform,method,better,disturbed\n",
    "-tttt-ttt--t",
    4,
    {"0", "0", "-infinity", "00000000-0000-0000-0000-000000000000"}};
const Sheet SHEET_FINDINGS = {"export_findings",
                              "id,kind,state,host,device,model,metric,change,since,driver_from,driver_to\n",
                              "---tttt--tt",
                              1,
                              {""}};

struct Export {
    Store *store;
    const Sheet *sheet;
    char *filter;
    Rows *page; /* the last one fetched; its last row is where the next starts */
};

Export *export_open(Store *store, const Sheet *sheet, const json_t *filter) {
    Export *export = allocated(malloc(sizeof *export));
    *export = (Export){.store = store, .sheet = sheet, .filter = allocated(json_dumps(filter, 0))};
    return export;
}

void export_close(Export *export) {
    rows_free(export->page);
    free(export->filter);
    free(export);
}

static void append_row(const Export *export, size_t row, Buffer *text) {
    const char *kinds = export->sheet->kinds;
    for (size_t column = 0; kinds[column]; column++) {
        const char *cell = rows_text(export->page, row, export->sheet->keys + column);
        (kinds[column] == 't' ? csv_append_text : buffer_append_text)(text, cell);
        buffer_append_text(text, kinds[column + 1] ? "," : "\n");
    }
}

bool export_next(Export *export, Buffer *text, Error *error) {
    const Sheet *sheet = export->sheet;
    const char *values[2 + MOST_KEYS] = {export->filter, PAGE_ROWS};
    if (export->page && rows_count(export->page) == 0)
        return true;
    for (size_t i = 0; i < sheet->keys; i++)
        values[2 + i] =
            export->page ? rows_text(export->page, rows_count(export->page) - 1, i) : sheet->first_key[i];
    Rows *page = store_query(export->store, sheet->query, (Parameters){values, 2 + sheet->keys}, error);
    if (!page)
        return false;
    buffer_append_text(text, export->page ? "" : sheet->header);
    rows_free(export->page);
    export->page = page;
    for (size_t row = 0; row < rows_count(page); row++)
        append_row(export, row, text);
    return true;
}
