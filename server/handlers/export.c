/* measurements.csv, streamed a page at a time. No connection to the database is held between pages, so a
 * slow reader costs the pool nothing. */
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "server/csv.h"
#include "server/handlers/handlers.h"

#define PAGE_ROWS 5000
#define BLOCK_BYTES 65536
#define KEY_COLUMNS 4

static const struct {
    const char *name;
    bool is_text; /* anyone's; the others are numbers and words that the server made */
} COLUMNS[] = {
    {"time", false},    {"host", true},    {"device", true},  {"model", true},
    {"metric", true},   {"value", false},  {"unit", true},    {"driver", true},
    {"platform", true}, {"method", false}, {"better", false},
};

typedef struct {
    Store *store;
    char *filter;
    Rows *page;  /* the last one fetched; its last row is where the next starts */
    Buffer text; /* of that page */
    size_t sent;
} Export;

static void end_cell(Buffer *text, size_t column) {
    buffer_append_text(text, column + 1 < COUNT_OF(COLUMNS) ? "," : "\n");
}

static void append_row(Export *export, size_t row) {
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++) {
        const char *cell = rows_text(export->page, row, KEY_COLUMNS + column);
        (COLUMNS[column].is_text ? csv_append_text : buffer_append_text)(&export->text, cell);
        end_cell(&export->text, column);
    }
}

static bool fetch_page(Export *export, Error *error) {
    const char *key[KEY_COLUMNS] = {"0", "0", "-infinity", "00000000-0000-0000-0000-000000000000"};
    for (size_t column = 0; export->page && column < KEY_COLUMNS; column++)
        key[column] = rows_text(export->page, PAGE_ROWS - 1, column);
    char *limit = text_format("%d", PAGE_ROWS);
    Rows *page = store_query(export->store, "export_measurements",
                             PARAMETERS(export->filter, limit, key[0], key[1], key[2], key[3]), error);
    free(limit);
    if (!page)
        return false;
    rows_free(export->page);
    export->page = page;
    for (size_t row = 0; row < rows_count(page); row++)
        append_row(export, row);
    return true;
}

static ssize_t read_block(void *context, uint64_t position, char *block, size_t capacity) {
    Export *export = context;
    Error error;
    (void)position;
    if (export->sent == export->text.size && rows_count(export->page) == PAGE_ROWS) {
        export->sent = export->text.size = 0;
        if (!fetch_page(export, &error)) {
            /* The client sees a broken transfer, not a short file that looks whole. */
            log_error("an export broke off: %s", error.message);
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
    }
    size_t size = min_u64(capacity, export->text.size - export->sent);
    memcpy(block, export->text.data + export->sent, size);
    export->sent += size;
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

static void export_free(void *context) {
    Export *export = context;
    rows_free(export->page);
    buffer_free(&export->text);
    free(export->filter);
    free(export);
}

Reply handle_export(const Request *request) {
    Export *export = allocated(malloc(sizeof *export));
    Error error;
    *export = (Export){.store = request->service->store, .filter = allocated(json_dumps(request->filter, 0))};
    for (size_t column = 0; column < COUNT_OF(COLUMNS); column++) {
        buffer_append_text(&export->text, COLUMNS[column].name);
        end_cell(&export->text, column);
    }
    if (!fetch_page(export, &error)) {
        export_free(export);
        return reply_error(&error);
    }
    Reply reply = reply_with(
        MHD_HTTP_OK, "text/csv; charset=utf-8",
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_block, export, export_free));
    reply_add_header(reply, "Content-Disposition", "attachment; filename=\"measurements.csv\"");
    return reply;
}
