/* A browser trades a token for a cookie that scripts cannot read and that signing out ends. */
#include "server/admin/secret.h"
#include "server/handlers/handlers.h"
#include "server/http/access.h"

#define LIFETIME_S "2592000" /* 30 days */

static json_t *state_of(const Request *request, bool signed_in) {
    return json_pack("{sb sb}", "signed_in", signed_in, "may_read",
                     signed_in || request->service->public_read);
}

/* The value "" takes the cookie away. */
static Reply with_cookie(const Request *request, Reply reply, const char *value) {
    bool behind_tls =
        request->service->certificate || text_equal(request_header(request, "X-Forwarded-Proto"), "https");
    AUTO_FREE char *cookie =
        text_format(SIGN_IN_COOKIE "=%s; Max-Age=%s; Path=/; HttpOnly; SameSite=Strict%s", value,
                    *value ? LIFETIME_S : "0", behind_tls ? "; Secure" : "");
    reply_add_header(reply, "Set-Cookie", cookie);
    return reply;
}

static Reply reply_cookie(const Request *request, const char *value) {
    return with_cookie(request, reply_json(MHD_HTTP_OK, state_of(request, *value)), value);
}

/* Every page must say so if its numbers are simulated, so that is in the reply that all pages ask for. A
 * cookie whose sign-in has ended is taken away, or each later request would count as a failure. */
Reply handle_sign_in_state(const Request *request) {
    Visitor visitor;
    Reply reply;
    Error error;
    if (!access_find_visitor(request, &visitor, &reply))
        return reply;
    AUTO(Rows) *simulated = store_query(request->service->store, "is_simulated", NO_PARAMETERS, &error);
    if (!simulated)
        return reply_error(&error);
    reply = reply_json(MHD_HTTP_OK,
                       json_pack("{sb sb sb sb ss* sb}", "signed_in", visitor.is_signed_in, "may_read",
                                 visitor.scope >= SCOPE_READ || request->service->public_read, "may_operate",
                                 visitor.scope >= SCOPE_OPERATOR, "may_admin", visitor.scope == SCOPE_ADMIN,
                                 "user", visitor.user, "simulated", rows_true(simulated, 0, 0)));
    return access_cookie(request) && !visitor.is_signed_in ? with_cookie(request, reply, "") : reply;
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
