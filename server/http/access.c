#include "server/http/access.h"

#include <string.h>

#include "common/documents/fields.h"
#include "server/admin/secret.h"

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

typedef struct {
    long long id; /* 0 if the secret is unknown */
    const char *scope, *state;
} Holder;

/* The same text, but one that outlasts its row. */
static const char *one_of(const char *text, const char *const *names) {
    int index = text_index(text, names);
    return index < 0 ? NULL : names[index];
}

/* `used_for` is an SQL array of the scopes with which this uses the token, or NULL for a cookie. */
static bool look_up(const Request *request, const char *secret, const char *used_for, Holder *holder,
                    Reply *refusal) {
    const Service *service = request->service;
    Digest digest = secret_digest(secret);
    Error error;
    if (!guard_admits(service->guard, CREDENTIAL_SECRET, digest.hex, request->address.text, refusal))
        return false;
    AUTO(Rows) *found =
        used_for ? store_query(service->store, "use_token", PARAMETERS(digest.hex, used_for), &error)
                 : store_query(service->store, "find_sign_in", PARAMETERS(digest.hex), &error);
    if (!found) {
        *refusal = reply_error(&error);
        return false;
    }
    *holder = (Holder){0};
    if (rows_count(found) > 0)
        *holder = (Holder){rows_integer(found, 0, 0),
                           one_of(rows_text(found, 0, 1), NAMES("enroll", "read", "admin")),
                           one_of(rows_text(found, 0, 2), NAMES("revoked", "expired", "used up", "live"))};
    guard_note(service->guard, CREDENTIAL_SECRET, digest.hex, request->address.text,
               text_equal(holder->state, "live"));
    return true;
}

static const char *scope_for(Access access) {
    return access == ACCESS_ENROLL ? "enroll" : access == ACCESS_ADMIN ? "admin" : "read";
}

static const char *or_admin(Access access) {
    return access == ACCESS_ADMIN ? "" : " or admin";
}

static Reply judge(const Holder *holder, Access access, bool by_token) {
    if (!holder->id)
        return reply_problem(PROBLEM_BAD_TOKEN, by_token
                                                    ? "Authorization: this server does not know the token"
                                                    : "the sign-in has ended; sign in again");
    /* An enrolment counts its own uses, since asking again is none. */
    if (!text_equal(holder->state, "live") &&
        !(access == ACCESS_ENROLL && text_equal(holder->state, "used up")))
        return reply_problem(PROBLEM_BAD_TOKEN, "Authorization: the token is %s; ask an admin for a new one",
                             holder->state);
    if (!text_equal(holder->scope, scope_for(access)) && !text_equal(holder->scope, "admin"))
        return reply_problem(PROBLEM_WRONG_SCOPE,
                             "Authorization: this needs the scope %s%s, and the token has %s",
                             scope_for(access), or_admin(access), holder->scope);
    return (Reply){0};
}

bool access_check(Request *request, Access access, Reply *refusal) {
    if (access == ACCESS_OPEN || (access == ACCESS_READ && request->service->public_read))
        return true;
    const char *token = bearer_token(request);
    bool is_deliberate = text_equal(request->method, "GET") || request_header(request, HEADER_INTENT);
    bool takes_cookie = access == ACCESS_READ || (access == ACCESS_ADMIN && is_deliberate);
    const char *secret = token || !takes_cookie ? token : access_cookie(request);
    const char *used_for = access == ACCESS_ENROLL  ? "{}"
                           : access == ACCESS_ADMIN ? "{admin}"
                                                    : "{read,admin}";
    Holder holder;
    if (!secret) {
        *refusal =
            reply_problem(PROBLEM_BAD_TOKEN, "Authorization: this needs 'Bearer TOKEN', with the scope %s%s",
                          scope_for(access), or_admin(access));
        return false;
    }
    if (!look_up(request, secret, token ? used_for : NULL, &holder, refusal))
        return false;
    *refusal = judge(&holder, access, token);
    request->actor = actor_of_token(holder.id, request->address.text);
    return refusal->status == 0;
}

bool access_sign_in_scope(const Request *request, const char **scope, Reply *refusal) {
    Holder holder = {0};
    bool ok = !access_cookie(request) || look_up(request, access_cookie(request), NULL, &holder, refusal);
    *scope = holder.scope;
    return ok;
}
