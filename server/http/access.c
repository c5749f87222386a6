#include "server/http/access.h"

#include <stdio.h>
#include <string.h>

#include "server/secret.h"

#define BEARER "Bearer "

const char *access_cookie(const Request *request) {
    return MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND, SIGN_IN_COOKIE);
}

static const char *bearer_token(const Request *request) {
    const char *header = request_header(request, "Authorization");
    if (!header || strncasecmp(header, BEARER, strlen(BEARER)) != 0)
        return NULL;
    header += strlen(BEARER);
    return header + strspn(header, " ");
}

static const char *or_admin(const char *scope) {
    return text_equal(scope, "admin") ? "" : " or admin";
}

static Reply judge(Request *request, const Rows *found, const char *scope, bool by_token) {
    if (rows_count(found) == 0)
        return reply_problem(PROBLEM_BAD_TOKEN, by_token
                                                    ? "Authorization: this server does not know the token"
                                                    : "the sign-in has ended; sign in again");
    const char *held = rows_text(found, 0, 1);
    if (!text_equal(held, scope) && !text_equal(held, "admin"))
        return reply_problem(PROBLEM_WRONG_SCOPE,
                             "Authorization: this needs the scope %s%s, and the token has %s", scope,
                             or_admin(scope), held);
    snprintf(request->token_id, sizeof request->token_id, "%s", rows_text(found, 0, 0));
    return (Reply){0};
}

bool access_check(Request *request, Access access, Reply *refusal) {
    if (access == ACCESS_OPEN || (access == ACCESS_READ && request->service->public_read))
        return true;
    const char *scope = access == ACCESS_ENROLL ? "enroll" : access == ACCESS_ADMIN ? "admin" : "read";
    const char *token = bearer_token(request);
    bool takes_cookie =
        access == ACCESS_READ || (access == ACCESS_ADMIN && request_header(request, HEADER_INTENT));
    const char *secret = token || !takes_cookie ? token : access_cookie(request);
    if (!secret) {
        *refusal =
            reply_problem(PROBLEM_BAD_TOKEN, "Authorization: this needs 'Bearer TOKEN', with the scope %s%s",
                          scope, or_admin(scope));
        return false;
    }
    Error error;
    Digest digest = secret_digest(secret);
    Rows *found = store_query(request->service->store, token ? "find_token" : "find_sign_in",
                              PARAMETERS(digest.hex), &error);
    *refusal = found ? judge(request, found, scope, token) : reply_error(&error);
    rows_free(found);
    return refusal->status == 0;
}
