/* The whole of a server's state, apart from what is in PostgreSQL. None of it need outlive the process. */
#pragma once

#include <stdatomic.h>

#include "common/cli/settings.h"
#include "server/alerts/destinations.h"
#include "server/http/address.h"
#include "server/http/certificate.h"
#include "server/http/guard.h"
#include "server/http/sign_on.h"
#include "server/intake/intake.h"
#include "server/store/store.h"

/* How long a request waits at a gate before it gets 503. */
#define SERVICE_PATIENCE_S 15

typedef struct {
    Store *store;
    size_t pool_size;
    bool public_read;
    long long reruns; /* that it may ask of one device in a day */
    long long client_timeout_s;
    long long database_timeout_s;
    Certificate *certificate; /* NULL without TLS */
    Networks proxies;
    SignOn sign_on;
    Destinations destinations;
    Guard *guard;
    Gate *writers;        /* signed documents while they are parsed and stored, by their bytes */
    size_t writer_weight; /* the least that one counts for */
    Lanes lanes;          /* they leave half of the pool to readers */
    Gate *viewers;        /* views, each of which holds the standings of a fleet */
    atomic_size_t connections;
} Service;

/* Reads and checks the settings, and leaves `store` to the caller. Free it either way. */
bool service_configure(Service *service, const Settings *settings, Error *error);
void service_free(Service *service);
