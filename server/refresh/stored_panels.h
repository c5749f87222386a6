/* The packed series of a fleet's devices, read a few metrics at a time so that they need not fit in memory.
 */
#pragma once

#include "server/refresh/stored_fleet.h"

typedef struct {
    const char *model; /* or NULL, and then the scope names hosts */
    Scope scope;
    const char *latest; /* how many runs of each series are enough; NULL for all */
} PanelScope;

/* It may use the panel up. The texts of its metric last as long as the fleet. */
typedef void PanelVisitor(Panel *panel, const char *measure_id, void *context);

/* Visits each metric of each cohort, in the order of the metrics' names. */
bool stored_panels_visit(Transaction *transaction, const StoredFleet *fleet, PanelScope scope,
                         PanelVisitor *visit, void *context, Error *error);
