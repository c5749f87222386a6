/* A browser trades a token for a cookie that scripts cannot read and that signing out ends. */
#include <stdlib.h>

#include "server/handlers/handlers.h"
#include "server/http/access.h"
#include "server/secret.h"

#define LIFETIME_S "2592000" /* 30 days */

static Reply reply_state(const Request *request, bool signed_in) {
    return reply_json(MHD_HTTP_OK, json_pack("{sb sb}", "signed_in", signed_in, "may_read",
                                             signed_in || request->service->public_read));
}

static Reply reply_cookie(const Request *request, const char *value) {
    bool behind_tls = text_equal(request_header(request, "X-Forwarded-Proto"), "https");
    char *cookie = text_format(SIGN_IN_COOKIE "=%s; Max-Age=%s; Path=/; HttpOnly; SameSite=Strict%s", value,
                               *value ? LIFETIME_S : "0", behind_tls ? "; Secure" : "");
    Reply reply = reply_state(request, *value);
    reply_add_header(reply, "Set-Cookie", cookie);
    free(cookie);
    return reply;
}

Reply handle_sign_in_state(const Request *request) {
    const char *cookie = access_cookie(request);
    if (!cookie)
        return reply_state(request, false);
    Digest digest = secret_digest(cookie);
    Error error;
    Rows *found = store_query(request->service->store, "find_sign_in", PARAMETERS(digest.hex), &error);
    Reply reply = found ? reply_state(request, rows_count(found) > 0) : reply_error(&error);
    rows_free(found);
    return reply;
}

Reply handle_sign_in(const Request *request) {
    Secret cookie = secret_new("");
    Digest digest = secret_digest(cookie.text);
    Error error;
    if (!store_execute(request->service->store, "create_sign_in",
                       PARAMETERS(digest.hex, request->token_id, LIFETIME_S), &error))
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
