/* What a handler is given. Everything in it lives until the handler returns. */
#pragma once

#include <microhttpd.h>

#include "common/text.h"
#include "server/store/store.h"

/* The whole of a server's state, apart from what is in PostgreSQL. */
typedef struct {
    Store *store;
    bool public_read;
    long long reruns; /* that it may ask of one device in a day */
} Service;

typedef struct {
    const Service *service;
    struct MHD_Connection *connection;
    const char *method, *path;
    Buffer body;
    char *argument; /* what the route's * matched */
    json_t
        *filter; /* the checked query parameters, or NULL if the route takes none; see server/http/filter.h */
    char token_id[24]; /* of the caller's token or sign-in; "" if the route asked for none */
} Request;

/* NULL if it is absent. */
static inline const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}
