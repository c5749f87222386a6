/* Signed requests. The signature is checked on the bytes as received, before they are parsed. */
#pragma once

#include "common/documents/signing.h"
#include "server/http/reply.h"
#include "server/http/request.h"

typedef struct {
    Seal seal;
    Digest digest;              /* of the body */
    const char *host_id, *host; /* for KEY_KNOWN */
    const json_t *document;
} Signed;

typedef struct {
    enum {
        KEY_ANY,
        KEY_KNOWN,          /* it is looked up, and the handler gets its host */
        KEY_KNOWN_AT_WRITE, /* the handler's write checks it, so one that was good lately is not looked up */
    } key;
    bool (*check)(const json_t *document, Error *error);
    Reply (*handle)(const Request *request, const Signed *given);
} SignedRoute;

/* Calls the route's handler if all is in order, and else says what is not. */
Reply signed_dispatch(const Request *request, const SignedRoute *route);

/* 201 or 200, with the body's digest added to `receipt`, which it takes over. Agents take nothing else for an
 * acknowledgement. */
Reply signed_receipt(const Signed *given, bool is_new, json_t *receipt);

/* The reply to a write that has failed, where ERROR_DENIED is about the key. */
Reply signed_refusal(const Request *request, const Signed *given, const Error *error);
