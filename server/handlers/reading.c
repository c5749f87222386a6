/* Lists and documents that one query gives. */
#include <stdlib.h>

#include "server/handlers/handlers.h"
#include "server/store/filter.h"

/* `rows` holds one more than `limit` if there is a next page. */
static Reply reply_page(const Rows *rows, size_t limit) {
    Buffer page = {0};
    buffer_append_text(&page, "{\"items\":[");
    for (size_t row = 0; row < min_u64(rows_count(rows), limit); row++) {
        buffer_append_text(&page, row ? "," : "");
        buffer_append_text(&page, rows_text(rows, row, 1));
    }
    char *next = rows_count(rows) > limit ? text_format("],\"next\":\"%s\"}", rows_text(rows, limit - 1, 0))
                                          : text_copy("],\"next\":null}");
    buffer_append_text(&page, next);
    Reply reply = reply_bytes(MHD_HTTP_OK, TYPE_JSON, page.data, page.size);
    free(next);
    buffer_free(&page);
    return reply;
}

Reply handle_list(const Request *request) {
    const char *cursor = text_field(request->filter, "cursor");
    size_t limit = filter_limit(request->filter);
    char *filter = allocated(json_dumps(request->filter, 0)), *one_more = text_format("%zu", limit + 1);
    Error error;
    Rows *rows = store_query(request->service->store, request->query,
                             PARAMETERS(filter, cursor ? cursor : "0", one_more), &error);
    Reply reply = rows ? reply_page(rows, limit) : reply_error(&error);
    rows_free(rows);
    free(one_more);
    free(filter);
    return reply;
}

Reply handle_finding(const Request *request) {
    json_t *only = json_pack("{so sO*}", "id", text_to_json(request->argument), "signals",
                             json_object_get(request->filter, "signals"));
    char *filter = allocated(json_dumps(only, 0));
    json_decref(only);
    Error error;
    Rows *rows = store_query(request->service->store, "list_findings", PARAMETERS(filter, "0", "1"), &error);
    free(filter);
    if (!rows)
        return reply_error(&error);
    Reply reply = rows_count(rows) > 0
                      ? reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 1), rows_size(rows, 0, 1))
                      : reply_problem(PROBLEM_NOT_FOUND, "there is no finding %s", request->argument);
    rows_free(rows);
    return reply;
}

Reply handle_document(const Request *request) {
    char *filter = allocated(json_dumps(request->filter, 0));
    Error error;
    Rows *rows = store_query(request->service->store, request->query, PARAMETERS(filter), &error);
    Reply reply = rows ? reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 0), rows_size(rows, 0, 0))
                       : reply_error(&error);
    rows_free(rows);
    free(filter);
    return reply;
}

Reply handle_search(const Request *request) {
    return json_object_get(request->filter, "q") ? handle_document(request)
                                                 : reply_problem(PROBLEM_BAD_PARAMETER, "q: is needed");
}

Reply handle_history(const Request *request) {
    const json_t *filter = request->filter;
    if (!json_object_get(filter, "metric") ||
        !(json_object_get(filter, "device_id") || json_object_get(filter, "host")))
        return reply_problem(PROBLEM_BAD_PARAMETER, "metric, and device_id or host, are needed");
    return handle_document(request);
}

Reply handle_days(const Request *request) {
    return json_object_get(request->filter, "device_id") || json_object_get(request->filter, "host")
               ? handle_list(request)
               : reply_problem(PROBLEM_BAD_PARAMETER, "device_id or host is needed");
}
