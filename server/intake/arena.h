/* Memory for one parsed document, given back in one piece. A run is thousands of small allocations, which
 * cost as much as parsing it. */
#pragma once

#include "common/base.h"

/* Starts as {0}. */
typedef struct {
    struct Block *blocks;
    size_t left;
} Arena;

/* Call it once, while the process has one thread. */
void arena_install(void);

/* From here to arena_leave, what jansson makes on this thread lies in the arena. Such a value may be read and
 * referred to, but never changed or released: arena_free ends it. */
void arena_enter(Arena *arena);
void arena_leave(void);

void arena_free(Arena *arena);
