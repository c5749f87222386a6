/* Files compiled into a program by scripts/embed. A table ends with a NULL name. */
#pragma once

#include "common/base.h"

typedef struct {
    const char *name; /* without its folder */
    const char *data; /* followed by a NUL */
    size_t size;
} Embedded;

const Embedded *embedded_find(const Embedded *table, const char *name);
