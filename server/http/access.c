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

static const struct {
    TokenScope scope;
    const char *words;
    const char *used_for; /* an SQL array of the scopes for which such a request is a use of the token */
} NEEDS[] = {
    [ACCESS_ENROLL] = {SCOPE_ENROLL, "enroll or admin",
                       "{}"}, /* an enrolment counts its own uses, since asking again is none */
    [ACCESS_SIGN_IN] = {SCOPE_READ, "read, operator or admin", "{read,operator,admin}"},
    [ACCESS_READ] = {SCOPE_READ, "read, operator or admin", "{read,operator,admin}"},
    [ACCESS_OPERATE] = {SCOPE_OPERATOR, "operator or admin", "{operator,admin}"},
    [ACCESS_ADMIN] = {SCOPE_ADMIN, "admin", "{admin}"},
};

static bool suffices(TokenScope held, Access access) {
    return access == ACCESS_ENROLL ? held == SCOPE_ENROLL || held == SCOPE_ADMIN
                                   : held >= NEEDS[access].scope;
}

typedef struct {
    long long id; /* 0 if the secret is unknown */
    TokenScope scope;
    const char *state;
} Holder;

/* The same text, but one that outlasts its row. */
static const char *one_of(const char *text, const char *const *names) {
    int index = text_index(text, names);
    return index < 0 ? NULL : names[index];
}

/* `used_for` is NULL for a cookie. */
static bool look_up(const Request *request, const char *secret, const char *used_for, Holder *holder,
                    Reply *refusal) {
    const Service *service = request->service;
    Digest digest = secret_digest(secret);
    Credential kind = used_for ? CREDENTIAL_TOKEN : CREDENTIAL_COOKIE;
    Error error;
    if (!guard_admits(service->guard, kind, digest.hex, request->address.text, refusal))
        return false;
    AUTO(Rows) *found =
        used_for ? store_query(service->store, "use_token", PARAMETERS(digest.hex, used_for), &error)
                 : store_query(service->store, "find_sign_in", PARAMETERS(digest.hex), &error);
    if (!found) {
        *refusal = reply_error(&error);
        return false;
    }
    *holder = (Holder){.scope = SCOPE_NONE};
    if (rows_count(found) > 0)
        *holder =
            (Holder){rows_integer(found, 0, 0), (TokenScope)text_index(rows_text(found, 0, 1), SCOPE_NAMES),
                     one_of(rows_text(found, 0, 2), NAMES("revoked", "expired", "used up", "live"))};
    guard_note(service->guard, kind, digest.hex, request->address.text, text_equal(holder->state, "live"));
    return true;
}

static Reply refuse_scope(Access access, const char *who, TokenScope held) {
    return reply_problem(PROBLEM_WRONG_SCOPE, "Authorization: this needs the scope %s, and %s has %s",
                         NEEDS[access].words, who, held == SCOPE_NONE ? "none" : SCOPE_NAMES[held]);
}

static Reply judge(const Holder *holder, Access access, bool by_token) {
    if (!holder->id)
        return reply_problem(PROBLEM_BAD_TOKEN, by_token
                                                    ? "Authorization: this server does not know the token"
                                                    : "the sign-in has ended; sign in again");
    if (!text_equal(holder->state, "live") &&
        !(access == ACCESS_ENROLL && text_equal(holder->state, "used up")))
        return reply_problem(PROBLEM_BAD_TOKEN, "Authorization: the token is %s; ask an admin for a new one",
                             holder->state);
    return suffices(holder->scope, access) ? (Reply){0} : refuse_scope(access, "the token", holder->scope);
}

static bool find_user(const Request *request, User *user, Reply *refusal) {
    Error error;
    if (sign_on_find_user(&request->service->sign_on, &request->service->proxies, request->connection, user,
                          &error))
        return true;
    *refusal = reply_problem(PROBLEM_BAD_PARAMETER, "%s", error.message);
    return false;
}

/* A bearer token alone decides, so that no proxy can give a read token more. */
bool access_check(Request *request, Access access, Reply *refusal) {
    if (access == ACCESS_OPEN || (access == ACCESS_READ && request->service->public_read))
        return true;
    const char *token = bearer_token(request);
    bool is_deliberate =
        access == ACCESS_READ || text_equal(request->method, "GET") || request_header(request, HEADER_INTENT);
    bool is_of_browser = !token && access >= ACCESS_READ && is_deliberate;
    const char *secret = is_of_browser ? access_cookie(request) : token;
    Holder holder = {0};
    User user;
    if (!find_user(request, &user, refusal))
        return false;
    if (is_of_browser && suffices(user.scope, access))
        *refusal = (Reply){0};
    else if (!secret && is_of_browser && user.scope != SCOPE_NONE)
        *refusal = refuse_scope(access, user.name, user.scope);
    else if (!secret)
        *refusal =
            reply_problem(PROBLEM_BAD_TOKEN, "Authorization: this needs 'Bearer TOKEN', with the scope %s",
                          NEEDS[access].words);
    else if (look_up(request, secret, token ? NEEDS[access].used_for : NULL, &holder, refusal))
        *refusal = judge(&holder, access, token);
    request->actor = actor_of_request(holder.id, user.name, request->address.text);
    return refusal->status == 0;
}

bool access_find_visitor(const Request *request, Visitor *visitor, Reply *refusal) {
    Holder holder = {.scope = SCOPE_NONE};
    User user;
    if (!find_user(request, &user, refusal) ||
        (access_cookie(request) && !look_up(request, access_cookie(request), NULL, &holder, refusal)))
        return false;
    *visitor = (Visitor){holder.id != 0, user.name, holder.scope > user.scope ? holder.scope : user.scope};
    return true;
}
