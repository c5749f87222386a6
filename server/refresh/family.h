/* Analyses the cohorts of one model and platform, and stores their rollouts, verdicts and variances. */
#pragma once

#include "server/analysis/signal.h"
#include "server/refresh/stored_fleet.h"

/* What a pass has found. The signals' texts live in the fleet and in `names`, a JSON array. */
typedef struct {
    Signals of_hosts, of_cohorts; /* see signal_is_of_host */
    Signals earlier;              /* of the last pass; none if all is to be worked out afresh */
    json_t *names;
} Detected;

/* Adds to the signals of cohorts. Those of hosts are there already. */
bool family_analyse(Transaction *transaction, const StoredFleet *fleet, const char *model,
                    const char *platform, Detected *detected, Error *error);
