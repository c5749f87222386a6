/* A server's duty to empty the outbox into one webhook. Of several servers, one at a time holds a message's
 * lease. */
#pragma once

#include "common/uuid.h"
#include "server/alerts/webhooks.h"
#include "server/store/store.h"
#include "server/threads/chore.h"

/* Starts as {store, webhook}. */
typedef struct {
    Store *store;
    const Webhook *webhook;
    Uuid delivered; /* a message that the database does not yet know as sent; "" if there is none */
} Courier;

/* From now on, alerts are kept for the webhook. */
bool courier_register(const Courier *courier, Error *error);

Duty courier_duty(Courier *courier);
