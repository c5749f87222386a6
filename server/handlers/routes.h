/* The table of routes. An endpoint is one row there and one handler. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

/* Finds the route, checks access and parameters, and calls its handler. */
Reply routes_dispatch(Request *request);

/* Appends each route's counts and times, as Prometheus text. */
void routes_report(Buffer *text);
