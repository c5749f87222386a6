/* Enrolments, runs and changes of key. */
#include <string.h>

#include "common/documents/document.h"
#include "server/handlers/handlers.h"
#include "server/http/signed.h"
#include "server/intake/intake.h"

static Reply enrol(const Request *request, const Signed *given) {
    Error error;
    bool is_new = false;
    if (!intake_enrolment(request->service->store, &given->seal, given->document, &request->actor, &is_new,
                          &error))
        return reply_error(&error);
    return signed_receipt(
        given, is_new,
        json_pack("{ss ss}", "host", text_field(given->document, "host"), "key", given->seal.key));
}

Reply handle_enrolment(const Request *request) {
    return signed_dispatch(request, &(SignedRoute){KEY_ANY, document_check_enrolment, enrol});
}

static Reply ingest(const Request *request, const Signed *given) {
    Error error;
    bool is_new = false;
    if (!intake_run(request->service->store, &request->service->lanes, &(Sealed){given->seal, request->body},
                    &given->digest, given->document, &is_new, &error))
        return signed_refusal(request, given, &error);
    return signed_receipt(given, is_new, json_pack("{ss}", "id", text_field(given->document, "id")));
}

Reply handle_run(const Request *request) {
    return signed_dispatch(request, &(SignedRoute){KEY_KNOWN_AT_WRITE, document_check_run, ingest});
}

static Reply rotate(const Request *request, const Signed *given) {
    AUTO_FREE char *claim = document_rotation_claim(given->seal.key);
    Seal next;
    Error error;
    if (!signing_verify(text_field(given->document, "key"), text_field(given->document, "proof"), claim,
                        strlen(claim), &next, &error))
        return reply_problem(PROBLEM_BAD_DOCUMENT, "proof: is not the new key's signature of the claim");
    AUTO(Rows) *rows =
        store_query(request->service->store, "rotate_key", PARAMETERS(given->seal.key, next.key), &error);
    if (!rows)
        return reply_error(&error);
    return *rows_text(rows, 0, 0)
               ? signed_receipt(given, rows_true(rows, 0, 0), json_pack("{ss}", "key", next.key))
               : signed_refusal(request, given, &(Error){ERROR_DENIED, INTAKE_UNKNOWN_KEY});
}

/* The old key need not be live: an agent whose receipt was lost sends the same again. */
Reply handle_rotation(const Request *request) {
    return signed_dispatch(request, &(SignedRoute){KEY_ANY, document_check_rotation, rotate});
}
