/* Lists and documents that one query gives. */
#include "server/handlers/handlers.h"
#include "server/store/filter.h"

#define MOST_PAGE_BYTES (4 * MIB) /* a page of large items ends with the one that passes this */

/* `rows` holds one more than `limit` if there is a next page. */
static Reply reply_page(const Rows *rows, size_t limit) {
    AUTO(Buffer) page = {0};
    size_t row = 0;
    buffer_append_text(&page, "{\"items\":[");
    for (; row < min_u64(rows_count(rows), limit) && page.size < MOST_PAGE_BYTES; row++) {
        buffer_append_text(&page, row ? "," : "");
        buffer_append_text(&page, rows_text(rows, row, 1));
    }
    if (row < rows_count(rows))
        buffer_format(&page, "],\"next\":\"%s\"}", rows_text(rows, row - 1, 0));
    else
        buffer_append_text(&page, "],\"next\":null}");
    return reply_bytes(MHD_HTTP_OK, TYPE_JSON, page.data, page.size);
}

Reply handle_list(const Request *request) {
    const char *cursor = text_field(request->filter, "cursor");
    size_t limit = filter_limit(request->filter);
    AUTO_FREE char *filter = allocated(json_dumps(request->filter, 0)),
                   *one_more = text_format("%zu", limit + 1);
    Error error;
    AUTO(Rows) *rows = store_query(request->service->store, request->query,
                                   PARAMETERS(filter, cursor ? cursor : "0", one_more), &error);
    return rows ? reply_page(rows, limit) : reply_error(&error);
}

Reply handle_finding(const Request *request) {
    AUTO(json_t) *only = json_pack("{so sO*}", "id", text_to_json(request->argument), "signals",
                                   json_object_get(request->filter, "signals"));
    AUTO_FREE char *filter = allocated(json_dumps(only, 0));
    Error error;
    AUTO(Rows) *rows =
        store_query(request->service->store, "list_findings", PARAMETERS(filter, "0", "1"), &error);
    if (!rows)
        return reply_error(&error);
    return rows_count(rows) > 0
               ? reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 1), rows_size(rows, 0, 1))
               : reply_problem(PROBLEM_NOT_FOUND, "there is no finding %s", request->argument);
}

Reply handle_document(const Request *request) {
    AUTO_FREE char *filter = allocated(json_dumps(request->filter, 0));
    Error error;
    AUTO(Rows) *rows = store_query(request->service->store, request->query, PARAMETERS(filter), &error);
    return rows ? reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 0), rows_size(rows, 0, 0))
                : reply_error(&error);
}

Reply handle_search(const Request *request) {
    return json_object_get(request->filter, "q") ? handle_document(request)
                                                 : reply_problem(PROBLEM_BAD_PARAMETER, "q: is needed");
}

Reply handle_history(const Request *request) {
    if (!json_object_get(request->filter, "metric") || !filter_names_few(request->filter))
        return reply_problem(PROBLEM_BAD_PARAMETER, "metric, and device_id or host, are needed");
    return handle_document(request);
}

Reply handle_list_of_few(const Request *request) {
    return filter_names_few(request->filter)
               ? handle_list(request)
               : reply_problem(PROBLEM_BAD_PARAMETER, "device_id or host is needed");
}
