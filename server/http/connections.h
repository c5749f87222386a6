/* Keeps track of the open connections, and cuts those that dawdle. libmicrohttpd's own timeout counts only
 * silence, so it never ends a client that trickles. */
#pragma once

#include "common/base.h"

#define CONNECTIONS_MOST 2048U

typedef struct Connections Connections;
typedef struct Client Client;

typedef enum {
    PHASE_WAITING,   /* for a request, or for the rest of its headers */
    PHASE_RECEIVING, /* its body */
    PHASE_SERVING,   /* the next move is the server's, or the reply is on its way */
} Phase;

Connections *connections_create(double timeout_s);
void connections_destroy(Connections *connections);

/* The socket must stay open until it is removed. */
Client *connections_add(Connections *connections, int socket);
void connections_remove(Connections *connections, Client *client);
void connections_set_phase(Connections *connections, Client *client, Phase phase);

typedef struct {
    bool is_short_of_memory; /* bodies wait for room that others hold */
    bool is_draining;
} Pressure;

/* Cuts what is overdue, sooner under pressure or when connections run short. Gives how many are left. */
size_t connections_cut_overdue(Connections *connections, Pressure pressure);
