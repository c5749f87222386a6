/* Keeps track of the open connections, and cuts those that dawdle. libmicrohttpd's own timeout counts only
 * silence, so it never ends a client that trickles. */
#pragma once

#include "common/base.h"

#define PATROL_MOST_CONNECTIONS 2048U

typedef struct Patrol Patrol;
typedef struct Visit Visit;

typedef enum {
    PHASE_WAITING,   /* for a request, or for the rest of its headers */
    PHASE_RECEIVING, /* its body */
    PHASE_SERVING,   /* the next move is the server's, or the reply is on its way */
} Phase;

Patrol *patrol_create(double timeout_s);
void patrol_destroy(Patrol *patrol);

/* The socket must stay open until the visit has ended. */
Visit *patrol_begin_visit(Patrol *patrol, int socket);
void patrol_end_visit(Patrol *patrol, Visit *visit);
void patrol_set_phase(Patrol *patrol, Visit *visit, Phase phase);

typedef struct {
    bool is_short_of_memory; /* bodies wait for room that others hold */
    bool is_draining;
} Pressure;

/* Cuts what is overdue, sooner under pressure or when connections run short. Gives how many are left. */
size_t patrol_round(Patrol *patrol, Pressure pressure);
