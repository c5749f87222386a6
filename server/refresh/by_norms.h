/* Finds the signals of a few hosts by the stored norms of their cohorts, at a cost that does not depend on
 * the other hosts. */
#pragma once

#include "server/analysis/signal.h"
#include "server/refresh/stored_panels.h"

/* Starts as {0}, and is freed either way. */
typedef struct {
    StoredFleet fleet;
    Signals earlier; /* the stored ones that last */
    Signals signals; /* none is of a host; see signal_is_of_host */
    json_t *norms;   /* by cohort and measure */
} Judged;

bool by_norms_judge(Transaction *transaction, PanelScope scope, Judged *judged, Error *error);
void judged_free(Judged *judged);
#define auto_Judged judged_free
