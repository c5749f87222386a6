/* The review of one model's cohorts: their signals, and the rows that tell of their norms, rollouts,
 * verdicts, variances and standings. */
#pragma once

#include "server/analysis/cohorts.h"
#include "server/analysis/signal.h"
#include "server/refresh/stored_fleet.h"

/* The whole fleet, as a review sees it. */
typedef struct {
    StoredFleet fleet;
    Cohorts cohorts;
    Signals of_hosts; /* see signal_is_of_host */
    Signals earlier;  /* as stored */
} Snapshot;

typedef enum {
    TABLE_COHORTS,
    TABLE_NORMS,
    TABLE_VARIANCES,
    TABLE_VERDICTS,
    TABLE_ROLLOUTS,
    TABLE_STANDINGS,
    TABLE_COUNT
} Table;

/* Starts as {model, is_afresh}, and is freed either way. The signals' texts live in the fleet. */
typedef struct {
    const char *model;
    bool is_afresh; /* it owes nothing to the earlier signals */

    Signals signals;
    size_t size; /* what it has cost, in results */
    Buffer rows[TABLE_COUNT];
    json_t *assignments; /* for each cohort, the devices that are stored under another */
} Family;

bool family_analyse(Transaction *transaction, const Snapshot *snapshot, Family *family, Error *error);
bool family_store(Transaction *transaction, Family *family, Error *error);
void family_free(Family *family);
