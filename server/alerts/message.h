/* The body of a webhook's message; see docs/monitoring.md. */
#pragma once

#include "common/text.h"

typedef enum {
    DIALECT_JSON,
    DIALECT_SLACK,
    DIALECT_MATTERMOST,
} Dialect;

/* `alerts` is an array of {event, time, finding}: one is an alert, several are a digest, and none is a test.
 * `public_url` may be NULL. The caller frees the JSON. */
char *message_compose(Dialect dialect, const char *id, const json_t *alerts, const char *public_url);
