/* What a handler returns. The server sends it and frees it. */
#pragma once

#include <microhttpd.h>

#include "common/error.h"
#include "common/text.h"

#define TYPE_JSON "application/json"

typedef struct {
    unsigned status; /* 0 for no reply */
    struct MHD_Response *response;
} Reply;

/* Each error code of the API. reply.c has their statuses, and docs/api.md lists them. */
typedef enum {
    PROBLEM_BAD_JSON,
    PROBLEM_BAD_PARAMETER,
    PROBLEM_BAD_TOKEN,
    PROBLEM_BAD_SIGNATURE,
    PROBLEM_UNKNOWN_KEY,
    PROBLEM_WRONG_SCOPE,
    PROBLEM_NOT_FOUND,
    PROBLEM_WRONG_METHOD,
    PROBLEM_CONFLICT,
    PROBLEM_TOO_LARGE,
    PROBLEM_BAD_DOCUMENT,
    PROBLEM_TOO_MANY,
    PROBLEM_INTERNAL,
    PROBLEM_UNAVAILABLE,
} Problem;

/* Takes over `response`. */
Reply reply_with(unsigned status, const char *type, struct MHD_Response *response);

/* Copies `data`. */
Reply reply_bytes(unsigned status, const char *type, const char *data, size_t size);

/* Takes over `body`. Its reals get seven digits, as the agent's do. */
Reply reply_json(unsigned status, json_t *body);

Reply reply_problem(Problem problem, const char *format, ...) PRINTF_LIKE(2);

/* By the error's kind. The details of the server's own failures go to the log, not to the client. */
Reply reply_error(const Error *error);

/* 503, for a request that has waited at a gate in vain. */
Reply reply_busy(void);

void reply_add_header(Reply reply, const char *name, const char *value);
