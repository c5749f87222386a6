/* What the user can say about files that do not say it themselves. */
#pragma once

#include <jansson.h>

#include "server/import/dates.h"

typedef struct {
    const char *encoding; /* NULL for UTF-8 */
    char decimal_mark;    /* 0 to find out */
    DateOrder date_order;
    /* For clpeak's files. */
    const char *host; /* NULL for the file's name */
    bool has_time;
    Moment time;
} ImportOptions;

/* From the texts under the names of their flags, with _ for -. The options borrow from `given`. */
bool options_read(const json_t *given, ImportOptions *options, Error *error);
