/* The stored findings: read as earlier members, and written where they have changed. */
#pragma once

#include "server/findings/continuity.h"
#include "server/refresh/stored_fleet.h"

/* The signals that last, of the fleet's devices. `hosts` is the fleet's scope. Their texts live in the fleet.
 */
bool records_load_lasting(Transaction *transaction, const StoredFleet *fleet, const char *hosts,
                          Signals *signals, Error *error);

/* Starts as {0}, and is freed either way. */
typedef struct {
    StoredFleet fleet;      /* the devices that they are of */
    EarlierMembers earlier; /* those with a previous_id are whole signals */
} Records;

/* All signals and choices. The fleet also gets the devices of `more`. */
bool records_load(Transaction *transaction, const Signals *more, Records *records, Error *error);
void records_free(Records *records);
#define auto_Records records_free

/* Makes the stored findings these. */
bool records_save(Transaction *transaction, const Findings *findings, Error *error);
