/* What the user can say about files that do not say it themselves. */
#pragma once

#include <jansson.h>

#include "common/tools/tool.h"
#include "server/import/dates.h"
#include "server/import/origin.h"

typedef struct {
    const char *encoding; /* NULL for UTF-8 */
    char decimal_mark;    /* 0 to find out */
    DateOrders date_orders;
    json_t *columns; /* the file's own header for each of our columns; may be NULL */
    Origin origin;   /* its host is NULL for the file's name */
    Tool *tool;      /* that made the files; NULL to find out */
    bool is_dry_run;
} ImportOptions;

/* From the fields of the API's request. The options borrow from `given`, and the caller frees them either
 * way. */
bool options_read(const json_t *given, ImportOptions *options, Error *error);
void options_free(ImportOptions *options);
#define auto_ImportOptions options_free
