/* The stored findings: read as earlier members, and written where they have changed. */
#pragma once

#include "server/findings/continuity.h"
#include "server/refresh/stored_fleet.h"

/* Starts as {0}, and is freed either way. */
typedef struct {
    EarlierMembers earlier;  /* those with a previous_id are whole signals */
    Rows *signals, *choices; /* hold their texts */
} Records;

bool records_load(Transaction *transaction, const StoredFleet *fleet, Records *records, Error *error);
void records_free(Records *records);

/* Makes the stored findings these. With `rewrite`, also those whose signals are as they were. */
bool records_save(Transaction *transaction, const Findings *findings, bool rewrite, Error *error);
