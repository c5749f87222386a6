/* Lets threads with like work have it done together. One that finds no convoy under way leaves at once,
 * alone. Those that come meanwhile leave together: when it is back, or as soon as they are enough. */
#pragma once

#include "common/base.h"

typedef struct Convoy Convoy;

/* Called on the thread of one of them, while the others wait. */
typedef void ConvoyWork(void *const *items, size_t count, void *context);

Convoy *convoy_create(size_t enough, ConvoyWork *work);
void convoy_destroy(Convoy *convoy);

/* Returns when the work on `item` is done. All callers give the same `context`. */
void convoy_join(Convoy *convoy, void *item, void *context);
