/* What an admin does. */
#include <string.h>

#include "common/documents/document.h"
#include "server/alerts/checkup.h"
#include "server/handlers/handlers.h"

static Reply with_body(const Request *request,
                       json_t *(*handle)(const Request *request, json_t *body, Error *error)) {
    Error error;
    AUTO(json_t) *body =
        request->body.size ? document_parse(request->body.data, request->body.size, &error) : json_object();
    if (!body)
        return reply_problem(PROBLEM_BAD_JSON, "%s", error.message);
    AUTO(json_t) *reply = handle(request, body, &error);
    if (!reply)
        return reply_error(&error);
    AUTO_FREE char *text = allocated(json_dumps(reply, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    return reply_bytes(MHD_HTTP_OK, TYPE_JSON, text, strlen(text));
}

static json_t *act(const Request *request, json_t *body, Error *error) {
    return request->act(
        &(Call){request->service->store, &request->actor, request->path, request->argument, body}, error);
}

Reply handle_act(const Request *request) {
    return with_body(request, act);
}

Reply handle_order(const Request *request) {
    Reply reply = handle_act(request);
    reply.status = reply.status == MHD_HTTP_OK ? MHD_HTTP_ACCEPTED : reply.status;
    return reply;
}

Reply handle_destinations(const Request *request) {
    Error error;
    json_t *list = checkup_list(&request->service->destinations, request->service->store, &error);
    return list ? reply_json(MHD_HTTP_OK, list) : reply_error(&error);
}

static json_t *send_test(const Request *request, json_t *body, Error *error) {
    const Field fields[] = {{"id", FIELD_TEXT, .limit = ACT_MOST_NAME_BYTES},
                            {"message", FIELD_CHOICE, .choices = NAMES("test", "weekly")},
                            {0}};
    Store *store = request->service->store;
    AUTO_FREE char *subject = json_dumps(body, 0);
    return act_check(&(Call){.body = body}, fields, error) &&
                   store_execute(store, "audit", PARAMETERS(request->actor.json, "test alerts", subject),
                                 error)
               ? checkup_send(&request->service->destinations, text_field(body, "id"),
                              text_equal(text_field(body, "message"), "weekly"), store, error)
               : NULL;
}

Reply handle_alert_test(const Request *request) {
    return with_body(request, send_test);
}
