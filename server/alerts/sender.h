/* A server's task to empty the outbox into one destination. Of several servers, one at a time holds a
 * message's lease. */
#pragma once

#include "common/uuid.h"
#include "server/alerts/destinations.h"
#include "server/store/store.h"
#include "server/threads/periodic.h"

/* Starts as {store, destination}. */
typedef struct {
    Store *store;
    const Destination *destination;
    Uuid delivered; /* a message that the database does not yet know as sent; "" if there is none */
} Sender;

/* From now on, alerts are kept for the destination. */
bool sender_register(const Sender *sender, Error *error);

Task sender_task(Sender *sender);
