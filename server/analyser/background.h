/* The thread of a server that keeps the findings up to date. */
#pragma once

#include "server/store/store.h"

typedef struct Background Background;

Background *background_start(Store *store, Error *error);

/* Returns when the pass that is running has ended. */
void background_stop(Background *background);
