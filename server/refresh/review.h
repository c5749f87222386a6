/* The second step of analysis: works some models out from their whole packed history, and looks at every host
 * for silence. It reads the fleet as of one moment and holds nobody up until it writes, so news goes on being
 * taken beside it. Servers that do this at the same time take different models. */
#pragma once

#include "server/store/store.h"

typedef struct {
    const char *turn; /* that the models must cover; NULL for those that have rested */
    bool in_any_case; /* look at the hosts also if there is no model to take */
} ReviewOrder;

/* A model whose review fails is set aside, which is no failure here. `has_taken` is false if no model was
 * due, or other servers have them all. */
bool review_run(Store *store, ReviewOrder order, bool *has_taken, Error *error);
