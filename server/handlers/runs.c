/* One run: what is stored of it, and its signed original. */
#include <string.h>

#include "common/documents/signing.h"
#include "common/uuid.h"
#include "server/handlers/handlers.h"

static Reply reply_signed(const Rows *rows) {
    Reply reply = reply_bytes(MHD_HTTP_OK, TYPE_JSON, rows_text(rows, 0, 2), rows_size(rows, 0, 2));
    reply_add_header(reply, HEADER_KEY, rows_text(rows, 0, 0));
    reply_add_header(reply, HEADER_SIGNATURE, rows_text(rows, 0, 1));
    return reply;
}

/* The signature is checked anew, so that it also speaks for the bytes as they are stored now. */
static Reply reply_checked(const Rows *rows) {
    const char *key = rows_text(rows, 0, 1), *signature = *key ? "dropped" : "none";
    if (rows_size(rows, 0, 3) > 0)
        signature = signing_verify(key, rows_text(rows, 0, 2), rows_text(rows, 0, 3), rows_size(rows, 0, 3),
                                   &(Seal){0}, &(Error){0})
                        ? "valid"
                        : "invalid";
    AUTO(Buffer) run = {0};
    buffer_format(&run, "{\"signature\":\"%s\",%s", signature, rows_text(rows, 0, 0) + strlen("{"));
    return reply_bytes(MHD_HTTP_OK, TYPE_JSON, run.data, run.size);
}

static Reply find(const Request *request, const char *query, const char *what,
                  Reply (*answer)(const Rows *)) {
    const char *id = request->argument;
    Error error;
    if (!uuid_is_valid(id))
        return reply_problem(PROBLEM_NOT_FOUND, "id: a run's id must be a UUID, and '%s' is not", id);
    AUTO(Rows) *rows = store_query(request->service->store, query, PARAMETERS(id), &error);
    if (!rows)
        return reply_error(&error);
    return rows_count(rows) > 0 ? answer(rows)
                                : reply_problem(PROBLEM_NOT_FOUND, "id: there is no %s %s", what, id);
}

Reply handle_signed_run(const Request *request) {
    return find(request, "find_signed_run", "signed run", reply_signed);
}

Reply handle_stored_run(const Request *request) {
    return find(request, "show_run", "run", reply_checked);
}
