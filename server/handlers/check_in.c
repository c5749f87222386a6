/* An agent says how it is, and hears what the server has for its host. */
#include "common/documents/document.h"
#include "common/documents/fields.h"
#include "common/os/clock.h"
#include "server/handlers/handlers.h"
#include "server/http/signed.h"
#include "server/views/baselines.h"

static json_t *pick_items(const json_t *items, const char *const *names) {
    json_t *picked = json_array();
    for (size_t i = 0; i < json_array_size(items); i++)
        json_array_append_new(picked, fields_pick(json_array_get(items, i), names));
    return picked;
}

/* Format 1 lets a notice hold anything under these names, so what does not name a device is ignored. */
static json_t *pick_notices(const json_t *notices) {
    static const Field DEVICE[] = {
        {"uid", FIELD_TEXT, .required = true, .limit = DOCUMENT_MOST_NAME_BYTES},
        {"platform", FIELD_TEXT, .required = true, .limit = DOCUMENT_MOST_NAME_BYTES},
        {0}};
    json_t *picked = pick_items(notices, NAMES("kind", "subject", "message", "since"));
    for (size_t i = 0; i < json_array_size(notices); i++)
        if (fields_check(json_array_get(notices, i), "", DEVICE, &(Error){0}))
            json_object_update_new(json_array_get(picked, i),
                                   fields_pick(json_array_get(notices, i), NAMES("uid", "platform")));
    return picked;
}

/* PostgreSQL reads fewer zones than RFC 3339 allows. */
static void put_in_utc(json_t *object, const char *name) {
    Timestamp utc;
    if (text_field(object, name) && clock_parse(text_field(object, name), &utc))
        json_object_set_new(object, name, json_string(utc.text));
}

static char *checked_fields(const json_t *document) {
    AUTO(json_t) *fields = fields_pick(document, NAMES("challenge", "agent", "spooled"));
    json_object_set_new(fields, "notices", pick_notices(json_object_get(document, "notices")));
    json_object_set_new(fields, "done",
                        pick_items(json_object_get(document, "done"), NAMES("id", "refusal")));
    if (fields_get(document, "daemon")) {
        json_t *daemon = fields_pick(json_object_get(document, "daemon"),
                                     NAMES("check_in_s", "allowed_burn_s", "next_run_at", "quiet_until"));
        put_in_utc(daemon, "next_run_at");
        put_in_utc(daemon, "quiet_until");
        json_object_set_new(fields, "daemon", daemon);
    }
    return allocated(json_dumps(fields, JSON_COMPACT));
}

static bool wants(const json_t *document, const char *what) {
    const json_t *wanted = json_object_get(document, "wants");
    for (size_t i = 0; i < json_array_size(wanted); i++)
        if (text_equal(json_string_value(json_array_get(wanted, i)), what))
            return true;
    return false;
}

static bool add_wanted(Store *store, const Signed *given, json_t *reply, Error *error) {
    const json_t *models = json_object_get(given->document, "models");
    if (wants(given->document, "findings")) {
        AUTO(Rows) *rows = store_query(store, "load_host_findings", PARAMETERS(given->host_id), error);
        if (!rows)
            return false;
        json_object_update_new(reply, json_loads(rows_text(rows, 0, 0), 0, NULL));
    }
    return !wants(given->document, "baselines") ||
           (json_object_set_new(reply, "baselines", baselines_of_host(store, given->host, error)) == 0 &&
            (!models ||
             json_object_set_new(reply, "references", baselines_of_models(store, models, error)) == 0));
}

static Reply answer(const Request *request, const Signed *given, const Rows *rows) {
    const char *challenge = rows_text(rows, 0, 0), *requests = rows_text(rows, 0, 1);
    if (!*requests)
        return reply_json(MHD_HTTP_CONFLICT,
                          json_pack("{s{ss ss} ss}", "error", "code", "stale_challenge", "message",
                                    "challenge: each check-in must quote the one-time value from the last "
                                    "reply; sign again with the one in this reply",
                                    "challenge", challenge));
    Error error;
    AUTO(json_t) *reply = json_pack("{ss ss so}", "challenge", challenge, "time", rows_text(rows, 0, 2),
                                    "requests", json_loads(requests, 0, NULL));
    return add_wanted(request->service->store, given, reply, &error)
               ? signed_receipt(given, false, json_incref(reply))
               : reply_error(&error);
}

static Reply check_in(const Request *request, const Signed *given) {
    AUTO_FREE char *fields = checked_fields(given->document);
    Error error;
    AUTO(Rows) *rows = store_query(
        request->service->store, "check_in",
        PARAMETERS(given->host_id, fields, text_of_integer(request->service->reruns).text), &error);
    return rows ? answer(request, given, rows) : reply_error(&error);
}

Reply handle_check_in(const Request *request) {
    return signed_dispatch(request, &(SignedRoute){KEY_KNOWN, document_check_check_in, check_in});
}
