#include "server/export/export.h"

#include <stdlib.h>

#define PAGE_ROWS "5000"

struct Export {
    Store *store;
    const Sheet *sheet;
    char *filter;
    Texts last_key; /* empty before a sheet's first page */
};

Export *export_open(Store *store, const Sheet *sheets, const json_t *filter) {
    Export *export = allocated(malloc(sizeof *export));
    *export = (Export){.store = store, .sheet = sheets, .filter = allocated(json_dumps(filter, 0))};
    return export;
}

void export_close(Export *export) {
    texts_free(&export->last_key);
    free(export->filter);
    free(export);
}

static bool append_page(Export *export, Buffer *text, Error *error) {
    const Sheet *sheet = export->sheet;
    const char *values[2 + EXPORT_MOST_KEYS] = {export->filter, PAGE_ROWS};
    bool is_first = export->last_key.count == 0;
    for (size_t i = 0; i < sheet->keys; i++)
        values[2 + i] = is_first ? sheet->first_key[i] : export->last_key.items[i];
    AUTO(Rows) *page =
        store_query(export->store, sheet->query, (Parameters){values, .count = 2 + sheet->keys}, error);
    if (!page)
        return false;
    size_t count = rows_count(page);
    buffer_append_text(text, is_first ? sheet->header : "");
    for (size_t row = 0; row < count; row++)
        sheet->append_row(sheet, page, row, text);
    texts_free(&export->last_key);
    for (size_t i = 0; count > 0 && i < sheet->keys; i++)
        texts_add(&export->last_key, text_copy(rows_text(page, count - 1, i)));
    export->sheet += count == 0;
    return true;
}

bool export_next(Export *export, Buffer *text, Error *error) {
    for (size_t before = text->size; export->sheet->query && text->size == before;)
        if (!append_page(export, text, error))
            return false;
    return true;
}
