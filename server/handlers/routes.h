/* Takes a request along its row of route_table.c. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

/* Finds the route, checks access and parameters, and calls its handler. */
Reply routes_dispatch(Request *request);

/* Appends each route's counts and times, as Prometheus text. */
void routes_report(Buffer *text);
