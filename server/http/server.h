/* HTTP through libmicrohttpd: receives each request whole, within limits, and sends its reply.
 * Each connection has a thread, because a query blocks; the store's pool bounds the database's share. */
#pragma once

#include "server/http/reply.h"
#include "server/http/request.h"

typedef struct Server Server;
typedef Reply Dispatch(Request *request);

/* Takes over the socket. `service` must outlive the server. NULL on failure. */
Server *server_start(int listening_fd, Service *service, Dispatch *dispatch, Error *error);

/* Takes no more connections, and gives the requests that have begun a bounded time to end. */
void server_drain(Server *server);

/* Cuts the connections that are left, and returns when every handler has. */
void server_stop(Server *server);
