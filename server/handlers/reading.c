/* Lists, and a run's signed original. */
#include <stdlib.h>
#include <string.h>

#include "common/signing.h"
#include "common/uuid.h"
#include "server/handlers/handlers.h"

#define DEFAULT_LIMIT 1000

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

static Reply list(const Request *request, const char *query) {
    const char *cursor = text_field(request->filter, "cursor"), *given = text_field(request->filter, "limit");
    size_t limit = given ? strtoul(given, NULL, 10) : DEFAULT_LIMIT;
    char *filter = allocated(json_dumps(request->filter, 0)), *one_more = text_format("%zu", limit + 1);
    Error error;
    Rows *rows = store_query(request->service->store, query,
                             PARAMETERS(filter, cursor ? cursor : "0", one_more), &error);
    Reply reply = rows ? reply_page(rows, limit) : reply_error(&error);
    rows_free(rows);
    free(one_more);
    free(filter);
    return reply;
}

Reply handle_devices(const Request *request) {
    return list(request, "list_devices");
}

Reply handle_latest(const Request *request) {
    return list(request, "list_latest");
}

Reply handle_runs(const Request *request) {
    return list(request, "list_runs");
}

Reply handle_findings(const Request *request) {
    return list(request, "list_findings");
}

Reply handle_cohorts(const Request *request) {
    return list(request, "list_cohorts");
}

Reply handle_drivers(const Request *request) {
    return list(request, "list_verdicts");
}

Reply handle_variance(const Request *request) {
    return list(request, "list_variances");
}

Reply handle_finding(const Request *request) {
    json_t *only = json_pack("{so}", "id", text_to_json(request->argument));
    char *filter = allocated(json_dumps(only, 0));
    Error error;
    Rows *rows = store_query(request->service->store, "list_findings", PARAMETERS(filter, "0", "1"), &error);
    free(filter);
    json_decref(only);
    if (!rows)
        return reply_error(&error);
    Reply reply = rows_count(rows) > 0
                      ? reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 1), rows_size(rows, 0, 1))
                      : reply_problem(PROBLEM_NOT_FOUND, "there is no finding %s", request->argument);
    rows_free(rows);
    return reply;
}

static Reply reply_signed(const Rows *rows) {
    const char *body = rows_text(rows, 0, 2);
    Reply reply = reply_bytes(MHD_HTTP_OK, TYPE_JSON, body, strlen(body));
    reply_add_header(reply, HEADER_KEY, rows_text(rows, 0, 0));
    reply_add_header(reply, HEADER_SIGNATURE, rows_text(rows, 0, 1));
    return reply;
}

Reply handle_signed_run(const Request *request) {
    const char *id = request->argument;
    Error error;
    if (!uuid_is_valid(id))
        return reply_problem(PROBLEM_NOT_FOUND, "id: a run's id is a UUID, and '%s' is not", id);
    Rows *rows = store_query(request->service->store, "find_signed_run", PARAMETERS(id), &error);
    if (!rows)
        return reply_error(&error);
    Reply reply = rows_count(rows) > 0
                      ? reply_signed(rows)
                      : reply_problem(PROBLEM_NOT_FOUND, "id: there is no signed run %s", id);
    rows_free(rows);
    return reply;
}
