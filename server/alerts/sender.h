/* A server's task to empty the outbox into one webhook. Of several servers, one at a time holds a message's
 * lease. */
#pragma once

#include "common/uuid.h"
#include "server/alerts/webhooks.h"
#include "server/store/store.h"
#include "server/threads/periodic.h"

/* Starts as {store, webhook}. */
typedef struct {
    Store *store;
    const Webhook *webhook;
    Uuid delivered; /* a message that the database does not yet know as sent; "" if there is none */
} Sender;

/* From now on, alerts are kept for the webhook. */
bool sender_register(const Sender *sender, Error *error);

Task sender_task(Sender *sender);
