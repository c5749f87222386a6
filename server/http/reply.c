#include "server/http/reply.h"

#include <stdatomic.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/os/log.h"

#define RETRY_AFTER_S "5"
#define REPEAT_S 10

static const struct {
    unsigned status;
    const char *code;
} PROBLEMS[] = {
    [PROBLEM_BAD_JSON] = {400, "bad_json"},         [PROBLEM_BAD_PARAMETER] = {400, "bad_parameter"},
    [PROBLEM_BAD_TOKEN] = {401, "bad_token"},       [PROBLEM_BAD_SIGNATURE] = {401, "bad_signature"},
    [PROBLEM_UNKNOWN_KEY] = {401, "unknown_key"},   [PROBLEM_WRONG_SCOPE] = {403, "wrong_scope"},
    [PROBLEM_NOT_FOUND] = {404, "not_found"},       [PROBLEM_WRONG_METHOD] = {405, "wrong_method"},
    [PROBLEM_CONFLICT] = {409, "conflict"},         [PROBLEM_TOO_LARGE] = {413, "too_large"},
    [PROBLEM_BAD_DOCUMENT] = {422, "bad_document"}, [PROBLEM_INTERNAL] = {500, "internal"},
    [PROBLEM_UNAVAILABLE] = {503, "unavailable"},   [PROBLEM_TOO_MANY] = {429, "too_many"},
};

void reply_add_header(Reply reply, const char *name, const char *value) {
    MHD_add_response_header(reply.response, name, value);
}

Reply reply_with(unsigned status, const char *type, struct MHD_Response *response) {
    Reply reply = {status, allocated(response)};
    reply_add_header(reply, "Content-Type", type);
    return reply;
}

Reply reply_bytes(unsigned status, const char *type, const char *data, size_t size) {
    return reply_with(status, type,
                      MHD_create_response_from_buffer(size, (void *)data, MHD_RESPMEM_MUST_COPY));
}

Reply reply_json(unsigned status, json_t *body) {
    AUTO_FREE char *text = allocated(json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(7)));
    Reply reply = reply_bytes(status, TYPE_JSON, text, strlen(text));
    json_decref(body);
    return reply;
}

Reply reply_problem(Problem problem, const char *format, ...) {
    char message[2048];
    text_store_arguments(message, format);
    Reply reply =
        reply_json(PROBLEMS[problem].status, json_pack("{s{ss so}}", "error", "code", PROBLEMS[problem].code,
                                                       "message", text_to_json(message)));
    if (problem == PROBLEM_BAD_TOKEN)
        reply_add_header(reply, "WWW-Authenticate", "Bearer");
    if (problem == PROBLEM_UNAVAILABLE)
        reply_add_header(reply, "Retry-After", RETRY_AFTER_S);
    return reply;
}

/* While the database is away, every request of the fleet fails alike. */
static bool is_time_to_repeat(void) {
    static _Atomic int64_t last_period = -1;
    int64_t period = (int64_t)(clock_seconds() / REPEAT_S);
    return atomic_exchange(&last_period, period) != period;
}

Reply reply_busy(void) {
    return reply_problem(PROBLEM_UNAVAILABLE, "the server is busy; try again shortly");
}

Reply reply_error(const Error *error) {
    if (error->kind == ERROR_INVALID)
        return reply_problem(PROBLEM_BAD_DOCUMENT, "%s", error->message);
    if (error->kind == ERROR_CONFLICT)
        return reply_problem(PROBLEM_CONFLICT, "%s", error->message);
    if (error->kind == ERROR_ABSENT)
        return reply_problem(PROBLEM_NOT_FOUND, "%s", error->message);
    if (error->kind == ERROR_DENIED)
        return reply_problem(PROBLEM_BAD_TOKEN, "%s", error->message);
    if (error->kind != ERROR_UNAVAILABLE || is_time_to_repeat())
        log_error("%s", error->message);
    if (error->kind == ERROR_UNAVAILABLE)
        return reply_problem(PROBLEM_UNAVAILABLE, "the database is not available; try again shortly");
    return reply_problem(PROBLEM_INTERNAL, "the server failed; its log has the cause");
}
