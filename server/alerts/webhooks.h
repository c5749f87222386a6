/* The destinations of alerts, and one POST to one of them. A URL is a secret: no log or error holds one. */
#pragma once

#include "common/cli/settings.h"
#include "common/documents/signing.h"
#include "common/list.h"
#include "server/alerts/message.h"

#define WEBHOOK_TIMEOUT_S 10

typedef struct {
    const char *url, *public_url; /* the settings'; the second may be NULL */
    Dialect dialect;
    Digest digest;  /* its name in the database */
    char name[128]; /* and in the log: the setting and the URL's host */
} Webhook;

typedef LIST_OF(Webhook) Webhooks;

/* Call it while the process has one thread. */
bool webhooks_read(Webhooks *webhooks, const Settings *settings, Error *error);
void webhooks_free(Webhooks *webhooks);

/* `alerts` is as for message_compose. On a failure `retry_after_s` is the pause that was asked for, or 0. */
bool webhook_send(const Webhook *webhook, const char *id, const json_t *alerts, double *retry_after_s,
                  Error *error);
