/* HTTP through libmicrohttpd: receives each request whole, within limits, and sends its reply.
 * Each connection has a thread, because a query blocks; the store's pool bounds the database's share. */
#pragma once

#include "server/http/request.h"

/* Takes over the socket. `service` must outlive the server. */
struct MHD_Daemon *server_start(int listening_fd, const Service *service, Error *error);

/* Returns when every handler has. */
void server_stop(struct MHD_Daemon *server);
