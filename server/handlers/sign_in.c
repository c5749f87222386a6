/* A browser trades a token for a cookie that scripts cannot read and that signing out ends. */
#include "server/admin/secret.h"
#include "server/handlers/handlers.h"
#include "server/http/access.h"

#define LIFETIME_S "2592000" /* 30 days */

static json_t *state_of(const Request *request, bool signed_in) {
    return json_pack("{sb sb}", "signed_in", signed_in, "may_read",
                     signed_in || request->service->public_read);
}

static Reply reply_cookie(const Request *request, const char *value) {
    bool behind_tls =
        request->service->certificate || text_equal(request_header(request, "X-Forwarded-Proto"), "https");
    AUTO_FREE char *cookie =
        text_format(SIGN_IN_COOKIE "=%s; Max-Age=%s; Path=/; HttpOnly; SameSite=Strict%s", value,
                    *value ? LIFETIME_S : "0", behind_tls ? "; Secure" : "");
    Reply reply = reply_json(MHD_HTTP_OK, state_of(request, *value));
    reply_add_header(reply, "Set-Cookie", cookie);
    return reply;
}

/* Every page must say so if its numbers are simulated, so that is in the reply that all pages ask for. */
static Reply reply_access(const Request *request, const char *scope) {
    Error error;
    AUTO(Rows) *simulated = store_query(request->service->store, "is_simulated", NO_PARAMETERS, &error);
    if (!simulated)
        return reply_error(&error);
    json_t *state = state_of(request, scope);
    json_object_update_new(state, json_pack("{sb sb}", "may_admin", text_equal(scope, "admin"), "simulated",
                                            rows_true(simulated, 0, 0)));
    return reply_json(MHD_HTTP_OK, state);
}

Reply handle_sign_in_state(const Request *request) {
    const char *scope = NULL;
    Reply refusal;
    return access_sign_in_scope(request, &scope, &refusal) ? reply_access(request, scope) : refusal;
}

Reply handle_sign_in(const Request *request) {
    Secret cookie = secret_new("");
    Error error;
    if (!store_execute(request->service->store, "create_sign_in",
                       PARAMETERS(secret_digest(cookie.text).hex, request->actor.json, LIFETIME_S), &error))
        return reply_error(&error);
    return reply_cookie(request, cookie.text);
}

Reply handle_sign_out(const Request *request) {
    const char *cookie = access_cookie(request);
    Digest digest = secret_digest(cookie ? cookie : "");
    Error error;
    if (cookie && !store_execute(request->service->store, "delete_sign_in", PARAMETERS(digest.hex), &error))
        return reply_error(&error);
    return reply_cookie(request, "");
}
