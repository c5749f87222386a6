/* Who may call a route. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

#define SIGN_IN_COOKIE "clfleet_sign_in"

/* Another site can make a browser send its cookie, but not this header. */
#define HEADER_INTENT "Clfleet-Intent"

/* A token may be of a higher scope too. In place of it, the last three take a sign-in or a user of single
 * sign-on; to change anything, those need HEADER_INTENT. */
typedef enum {
    ACCESS_OPEN, /* anyone; a handler may still ask for a signature */
    ACCESS_ENROLL,
    ACCESS_SIGN_IN, /* a read token */
    ACCESS_READ,    /* also anyone under --public-read */
    ACCESS_OPERATE,
    ACCESS_ADMIN,
} Access;

/* Sets the request's `actor`, or gives the refusal. */
bool access_check(Request *request, Access access, Reply *refusal);

/* The sign-in cookie's value, or NULL. */
const char *access_cookie(const Request *request);

/* What a browser may do without a token. */
typedef struct {
    bool is_signed_in; /* it has a cookie that lasts */
    const char *user;  /* of single sign-on, or NULL */
    TokenScope scope;  /* the higher of the two */
} Visitor;

/* False with a refusal if that cannot be told. */
bool access_find_visitor(const Request *request, Visitor *visitor, Reply *refusal);
