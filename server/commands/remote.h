/* Requests to the server that --server names. A refusal comes back as an error of the kind that it would have
 * here. */
#pragma once

#include "common/cli/settings.h"
#include "common/http.h"

typedef struct {
    const char *path;     /* under /api/v1/ */
    const json_t *filter; /* of a GET; see server/store/filter.h. May be NULL. */
    const char *body;     /* of a POST; NULL for a GET */
    const Texts *headers; /* further ones; may be NULL */
} RemoteCall;

/* The caller frees the answer either way. */
bool remote_send(const Settings *settings, const RemoteCall *call, HttpAnswer *answer, Error *error);

/* The same for a reply in JSON, which the caller owns; NULL on failure. */
json_t *remote_call(const Settings *settings, const RemoteCall *call, Error *error);
