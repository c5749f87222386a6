#include "server/http/signed.h"

#include "common/document.h"
#include "server/intake.h"

static Reply read_document(const Request *request, const SignedRoute *route, Signed *given) {
    Error error;
    given->document = document_parse(request->body.data, request->body.size, &error);
    Reply reply =
        given->document && route->check(given->document, &error)
            ? route->handle(request, given)
            : reply_problem(given->document ? PROBLEM_BAD_DOCUMENT : PROBLEM_BAD_JSON, "%s", error.message);
    json_decref(given->document);
    return reply;
}

Reply signed_dispatch(const Request *request, const SignedRoute *route) {
    Signed given = {0};
    Error error;
    if (!signing_verify(request_header(request, HEADER_KEY), request_header(request, HEADER_SIGNATURE),
                        request->body.data, request->body.size, &given.seal, &error))
        return reply_problem(PROBLEM_BAD_SIGNATURE, "%s", error.message);
    if (!route->needs_known_key)
        return read_document(request, route, &given);
    Rows *host = intake_find_host(request->service->store, &given.seal, &error);
    if (!host)
        return error.kind == ERROR_ABSENT ? reply_problem(PROBLEM_UNKNOWN_KEY, "%s", error.message)
                                          : reply_error(&error);
    given.host_id = rows_text(host, 0, 0);
    given.host = rows_text(host, 0, 1);
    Reply reply = read_document(request, route, &given);
    rows_free(host);
    return reply;
}

Reply signed_receipt(const Request *request, bool is_new, json_t *receipt) {
    json_object_set_new(receipt, "sha256",
                        json_string(digest_of(request->body.data, request->body.size).hex));
    return reply_json(is_new ? MHD_HTTP_CREATED : MHD_HTTP_OK, receipt);
}
