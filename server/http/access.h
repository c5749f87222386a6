/* Who may call a route. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

#define SIGN_IN_COOKIE "clfleet_sign_in"

/* Another site can make a browser send its cookie, but not this header. */
#define HEADER_INTENT "Clfleet-Intent"

typedef enum {
    ACCESS_OPEN,    /* anyone; a handler may still ask for a signature */
    ACCESS_READ,    /* a read or admin token, a sign-in made with one, or anyone under --public-read */
    ACCESS_SIGN_IN, /* a read or admin token */
    ACCESS_ENROLL,  /* an enroll or admin token */
    ACCESS_ADMIN,   /* an admin token, or a sign-in made with one; to change anything, with HEADER_INTENT */
} Access;

/* Sets the request's `actor`, or gives the refusal. */
bool access_check(Request *request, Access access, Reply *refusal);

/* The sign-in cookie's value, or NULL. */
const char *access_cookie(const Request *request);

/* The scope of the request's sign-in, or NULL if it has none that lasts. False with a refusal if that cannot
 * be told. */
bool access_sign_in_scope(const Request *request, const char **scope, Reply *refusal);
