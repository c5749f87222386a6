/* The two signed requests. The signature is checked on the bytes as received, before they are parsed. */
#include <stdlib.h>

#include "common/clock.h"
#include "common/document.h"
#include "common/fields.h"
#include "common/signing.h"
#include "server/handlers/handlers.h"

static bool verify(const Request *request, Seal *seal, Reply *refusal) {
    Error error;
    if (signing_verify(request_header(request, HEADER_KEY), request_header(request, HEADER_SIGNATURE),
                       request->body.data, request->body.size, seal, &error))
        return true;
    *refusal = reply_problem(PROBLEM_BAD_SIGNATURE, "%s", error.message);
    return false;
}

static json_t *read_document(const Request *request, bool (*check)(const json_t *, Error *), Reply *refusal) {
    Error error;
    json_t *document = document_parse(request->body.data, request->body.size, &error);
    if (document && check(document, &error))
        return document;
    *refusal = reply_problem(document ? PROBLEM_BAD_DOCUMENT : PROBLEM_BAD_JSON, "%s", error.message);
    json_decref(document);
    return NULL;
}

/* Runs a write whose one value says whether it was new. Takes over `receipt`. */
static Reply commit(const Request *request, const char *query, Parameters parameters, json_t *receipt) {
    Error error;
    Rows *rows = store_query(request->service->store, query, parameters, &error);
    if (!rows) {
        json_decref(receipt);
        return reply_error(&error);
    }
    bool is_new = rows_true(rows, 0, 0);
    rows_free(rows);
    return reply_json(is_new ? MHD_HTTP_CREATED : MHD_HTTP_OK, receipt);
}

Reply handle_enrolment(const Request *request) {
    Seal seal;
    Reply reply;
    json_t *document =
        verify(request, &seal, &reply) ? read_document(request, document_check_enrolment, &reply) : NULL;
    if (!document)
        return reply;
    const char *host = text_field(document, "host");
    char *labels = json_dumps(fields_get(document, "labels"), JSON_COMPACT); /* NULL if there are none */
    reply = commit(request, "enrol_host", PARAMETERS(seal.key, host, labels, request->token_id),
                   json_pack("{ss ss}", "host", host, "key", seal.key));
    free(labels);
    json_decref(document);
    return reply;
}

static json_t *pick(const json_t *object, const char *const *names, size_t count) {
    json_t *picked = json_object();
    for (size_t i = 0; i < count; i++)
        if (fields_get(object, names[i]))
            json_object_set(picked, names[i], json_object_get(object, names[i]));
    return picked;
}

/* The fields that have been checked and get columns. The rest stays in the signed bytes alone. */
static char *checked_fields(const json_t *run) {
    static const char *const OF_RUN[] = {"id", "device", "context"};
    static const char *const OF_RESULT[] = {"metric", "method", "unit", "better", "description", "status",
                                            "value",  "low",    "high", "spread", "reason"};
    static const Field HEALTH[] = {{"health", FIELD_OBJECT, .required = true}, {0}};
    json_t *fields = pick(run, OF_RUN, COUNT_OF(OF_RUN)), *results = json_array(), *result = NULL;
    size_t index = 0;
    Timestamp started_at;
    clock_parse(text_field(run, "started_at"), &started_at);
    json_object_set_new(fields, "started_at", json_string(started_at.text));
    json_array_foreach (json_object_get(run, "results"), index, result) {
        json_t *picked = pick(result, OF_RESULT, COUNT_OF(OF_RESULT));
        json_object_set_new(picked, "index", json_integer((json_int_t)index));
        json_array_append_new(results, picked);
    }
    json_object_set_new(fields, "results", results);
    /* Readings that cannot be stored are no reason to refuse the run. */
    if (fields_get(run, "health") && fields_check(run, "", HEALTH, &(Error){0}))
        json_object_set(fields, "health", json_object_get(run, "health"));
    char *text = allocated(json_dumps(fields, JSON_COMPACT));
    json_decref(fields);
    return text;
}

static Reply ingest(const Request *request, const Seal *seal, const char *host_id) {
    Reply reply;
    json_t *run = read_document(request, document_check_run, &reply);
    if (!run)
        return reply;
    char *fields = checked_fields(run);
    Digest digest = digest_of(request->body.data, request->body.size);
    reply = commit(request, "ingest_run",
                   PARAMETERS(host_id, fields, digest.hex, seal->key, seal->signature, request->body.data),
                   json_pack("{ss ss}", "id", text_field(run, "id"), "sha256", digest.hex));
    free(fields);
    json_decref(run);
    return reply;
}

Reply handle_run(const Request *request) {
    Seal seal;
    Reply reply;
    Error error;
    if (!verify(request, &seal, &reply))
        return reply;
    Rows *host = store_query(request->service->store, "find_host", PARAMETERS(seal.key), &error);
    if (!host)
        return reply_error(&error);
    reply = rows_count(host) > 0 ? ingest(request, &seal, rows_text(host, 0, 0))
                                 : reply_problem(PROBLEM_UNKNOWN_KEY, HEADER_KEY
                                                 ": this key is not enrolled here, or has been revoked");
    rows_free(host);
    return reply;
}
