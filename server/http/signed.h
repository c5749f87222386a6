/* Signed requests. The signature is checked on the bytes as received, before they are parsed. */
#pragma once

#include "common/signing.h"
#include "server/http/reply.h"
#include "server/http/request.h"

typedef struct {
    Seal seal;
    const char *host_id, *host; /* NULL unless the route needs a known key */
    json_t *document;
} Signed;

typedef struct {
    bool needs_known_key;
    bool (*check)(const json_t *document, Error *error);
    Reply (*handle)(const Request *request, const Signed *given);
} SignedRoute;

/* Calls the route's handler if all is in order, and else says what is not. */
Reply signed_dispatch(const Request *request, const SignedRoute *route);

/* 201 or 200, with the body's digest added to `receipt`, which it takes over. Agents take nothing else for an
 * acknowledgement. */
Reply signed_receipt(const Request *request, bool is_new, json_t *receipt);
