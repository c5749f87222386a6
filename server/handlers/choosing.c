/* An admin's choices. The last word of the path says which. */
#include "common/document.h"
#include "common/fields.h"
#include "server/analyser/choices.h"
#include "server/handlers/handlers.h"

static Reply choose(const Request *request, const json_t *body) {
    static const Field BODY[] = {{"note", FIELD_TEXT, .limit = CHOICES_MOST_NOTE_BYTES}, {0}};
    State state = text_ends_with(request->path, "/acknowledge") ? STATE_ACKNOWLEDGED
                  : text_ends_with(request->path, "/accept")    ? STATE_ACCEPTED
                                                                : STATE_OPEN;
    Error error;
    return fields_check(body, "", BODY, &error) &&
                   choices_set_state(request->service->store, request->argument, state,
                                     text_field(body, "note"), request->token_id, &error)
               ? handle_finding(request)
               : reply_error(&error);
}

Reply handle_finding_choice(const Request *request) {
    Error error;
    json_t *body =
        request->body.size ? document_parse(request->body.data, request->body.size, &error) : json_object();
    if (!body)
        return reply_problem(PROBLEM_BAD_JSON, "%s", error.message);
    Reply reply = choose(request, body);
    json_decref(body);
    return reply;
}

Reply handle_run_choice(const Request *request) {
    bool excluded = text_ends_with(request->path, "/exclude");
    Error error;
    return choices_exclude_run(request->service->store, request->argument, excluded, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "excluded", excluded))
               : reply_error(&error);
}

Reply handle_device_choice(const Request *request) {
    bool retired = text_ends_with(request->path, "/retire");
    Error error;
    return choices_retire_device(request->service->store, request->argument, retired, &error)
               ? reply_json(MHD_HTTP_OK, json_pack("{sb}", "retired", retired))
               : reply_error(&error);
}
