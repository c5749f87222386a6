/* The table of routes. An endpoint is one row there, and a query, an act or a handler. */
#pragma once

#include "server/handlers/handlers.h"
#include "server/http/access.h"

typedef struct {
    const char *method;  /* NULL ends the table */
    const char *pattern; /* one * stands for one segment */
    Access access;
    const char *const *parameters; /* NULL to ignore the query */
    Handler *handle;
    const char *query; /* for the handlers of reading.c */
    Act *act;          /* for those of acting.c */
} Route;

#define MOST_ROUTES 128

extern const Route ROUTES[];

/* The text under the pattern's *, "" if it has none, or NULL if the path does not match. The caller frees it.
 */
char *route_match(const Route *route, const char *path);
