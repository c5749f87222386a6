/* The end of each step of analysis: from signals to stored findings and their alerts. */
#pragma once

#include "server/analysis/signal.h"
#include "server/store/store.h"

/* Some signals that have been found anew. They take the place of the stored ones wherever `covers` holds. */
typedef struct {
    Signals signals;
    bool (*covers)(const Signal *signal, const void *context); /* NULL covers none */
    const void *context;
} Fresh;

/* Also applies the stored choices. The transaction holds the analysis lock. */
bool conclusion_draw(Transaction *transaction, const Fresh *fresh, Error *error);
