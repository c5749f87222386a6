/* Signed POSTs to the server. Connections are kept between them. */
#pragma once

#include <jansson.h>

#include "agent/parent/state/state.h"

typedef struct {
    const Endpoint *endpoint;
    const char *route;
    const char *token; /* may be NULL */
    const Seal *seal;
    const char *body;
    size_t size;
} Post;

typedef struct {
    long status;
    double retry_after_s; /* 0 unless the answer asks for a pause */
    json_t *body;         /* NULL unless it was JSON; the caller releases it */
} Answer;

/* The settings' endpoint, with what they leave open taken from `usual`. Fails if it cannot be used. */
bool client_choose_endpoint(const Settings *settings, const Endpoint *usual, Endpoint *endpoint,
                            Error *error);

/* Succeeds on any HTTP answer. Gives up in bounded time, and follows no redirect. */
bool client_post(const Post *post, Answer *answer, Error *error);

/* The same for a document that is not yet signed. It fails, saying why, unless the server acknowledges it. */
bool client_send(const Post *post, const KeyPair *keys, const json_t *document, Answer *answer, Error *error);

/* Whether the answer names the body's digest. A captive portal also says 200, but cannot do that. */
bool client_is_receipt(const Post *post, const Answer *answer);

/* The code of an error in clfleet's own form, and so not a proxy's or a portal's; else NULL. */
const char *client_error_code(const Answer *answer);

/* Says why an answer was not the one hoped for. */
void client_explain(const Post *post, const Answer *answer, Error *error);
