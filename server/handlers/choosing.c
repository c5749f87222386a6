/* An admin's choices and orders. Where a handler has several routes, the path's last word says which. */
#include <limits.h>

#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "server/admin/choices.h"
#include "server/admin/orders.h"
#include "server/admin/tokens.h"
#include "server/handlers/handlers.h"

static Reply choose(const Request *request, const json_t *body) {
    static const Field BODY[] = {{"note", FIELD_TEXT, .limit = CHOICES_MOST_NOTE_BYTES}, {0}};
    State state = text_ends_with(request->path, "/acknowledge") ? STATE_ACKNOWLEDGED
                  : text_ends_with(request->path, "/accept")    ? STATE_ACCEPTED
                                                                : STATE_OPEN;
    Error error;
    return fields_check(body, "", BODY, &error) &&
                   choices_set_state(request->service->store, request->argument, state,
                                     text_field(body, "note"), &request->actor, &error)
               ? handle_finding(request)
               : reply_error(&error);
}

static Reply with_body(const Request *request, Reply (*handle)(const Request *request, const json_t *body)) {
    Error error;
    AUTO(json_t) *body =
        request->body.size ? document_parse(request->body.data, request->body.size, &error) : json_object();
    if (!body)
        return reply_problem(PROBLEM_BAD_JSON, "%s", error.message);
    return handle(request, body);
}

Reply handle_finding_choice(const Request *request) {
    return with_body(request, choose);
}

static Reply request_runs(const Request *request, const json_t *body) {
    Error error;
    json_t *counts = orders_request_runs(request->service->store, body, &request->actor, &error);
    return counts ? reply_json(MHD_HTTP_ACCEPTED, counts) : reply_error(&error);
}

Reply handle_new_request(const Request *request) {
    return with_body(request, request_runs);
}

/* A host's name is in the body, since it may hold a slash. */
static const Field OF_HOST[] = {{"host", FIELD_TEXT, .required = true, .limit = 255}, {0}};

static Reply release(const Request *request, const json_t *body) {
    bool is_released = !json_is_true(json_object_get(body, "undo"));
    Error error;
    return fields_check(body, "", OF_HOST, &error) &&
                   orders_release_host(request->service->store, text_field(body, "host"), is_released,
                                       &request->actor, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "released", is_released))
               : reply_error(&error);
}

Reply handle_release(const Request *request) {
    return with_body(request, release);
}

static Reply revoke_host(const Request *request, const json_t *body) {
    Error error;
    return fields_check(body, "", OF_HOST, &error) &&
                   orders_revoke_host(request->service->store, text_field(body, "host"), &request->actor,
                                      &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "revoked", true))
               : reply_error(&error);
}

Reply handle_host_revocation(const Request *request) {
    return with_body(request, revoke_host);
}

/* By its id alone: a path is logged. */
Reply handle_token_revocation(const Request *request) {
    long long id = 0;
    Error error;
    if (!text_to_number(request->argument, 1, LLONG_MAX, &id))
        return reply_problem(PROBLEM_NOT_FOUND, "id: a token's id is a number");
    return tokens_revoke(request->service->store, request->argument, &request->actor, &id, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "revoked", true))
               : reply_error(&error);
}

Reply handle_run_choice(const Request *request) {
    bool excluded = text_ends_with(request->path, "/exclude");
    Error error;
    return choices_exclude_run(request->service->store, request->argument, excluded, &request->actor, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "excluded", excluded))
               : reply_error(&error);
}

Reply handle_device_choice(const Request *request) {
    bool retired = text_ends_with(request->path, "/retire");
    Error error;
    return choices_retire_device(request->service->store, request->argument, retired, &request->actor, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "retired", retired))
               : reply_error(&error);
}
