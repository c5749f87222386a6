/* Signed POSTs to the server. */
#pragma once

#include <jansson.h>

#include "common/signing.h"

typedef struct {
    const char *server; /* its base URL */
    const char *route;
    const char *token; /* may be NULL */
    const Seal *seal;
    const char *body;
    size_t size;
} Post;

typedef struct {
    long status;
    json_t *body; /* NULL unless it was JSON; the caller releases it */
} Answer;

/* Whether this can be a server's base URL. */
bool client_check_server(const char *server, Error *error);

/* Succeeds on any HTTP answer. Gives up in bounded time, and follows no redirect. */
bool client_post(const Post *post, Answer *answer, Error *error);

/* Whether the answer is an error in clfleet's own form, and so not a proxy's or a portal's. */
bool client_is_own_error(const Answer *answer);

/* Says why an answer was not the one hoped for. */
void client_explain(const Post *post, const Answer *answer, Error *error);
