/* The stored findings: read as precedents, and written where they have changed. */
#pragma once

#include "server/analyser/roster.h"
#include "server/findings/continuity.h"

/* Starts as {0}, and is freed either way. */
typedef struct {
    Precedents precedents;   /* those with a heritage are whole signals */
    Rows *signals, *choices; /* hold their texts */
} Records;

bool records_load(Transaction *transaction, const Roster *roster, Records *records, Error *error);
void records_free(Records *records);

/* Makes the stored findings these. With `rewrite`, also those whose signals are as they were. */
bool records_save(Transaction *transaction, const Findings *findings, bool rewrite, Error *error);
