/* What a handler is given. Everything in it lives until the handler returns. */
#pragma once

#include <microhttpd.h>

#include "common/text.h"
#include "server/admin/act.h"
#include "server/http/service.h"

typedef struct {
    const Service *service;
    struct MHD_Connection *connection;
    const char *method, *path;
    Address address;
    Buffer body;
    char *argument;    /* what the route's * matched */
    const char *query; /* that the route names, in sql/queries */
    Act *act;          /* that the route names */
    json_t *filter;    /* the checked query (see filter.h), or NULL if the route takes none */
    Actor actor;       /* "" if the route asked for no token or sign-in */
} Request;

/* NULL if it is absent. */
static inline const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}
