/* One pass of analysis: from the devices that have news to stored findings, in one transaction. Only one runs
 * at a time on a database. A model with news is analysed anew from its whole history, so the order of arrival
 * does not matter; but see server/analysis/lasting.h. */
#pragma once

#include "server/store/store.h"

typedef enum {
    PASS_IF_DUE,     /* unless there is no need, or another is running */
    PASS_NEWS,       /* waits for its turn, and so covers all that was stored before the call */
    PASS_EVERYTHING, /* the same, for every device */
} PassKind;

bool pass_run(Store *store, PassKind kind, Error *error);

/* Applies the stored choices to the stored signals. The transaction holds the analysis lock. */
bool pass_regroup(Transaction *transaction, Error *error);
