/* One thing under two spellings would have two cohorts, and a bad device in the smaller one would go unseen.
 */
#pragma once

#include "server/import/batch.h"
#include "server/store/store.h"

/* Gives each host, device, platform, model, metric and unit of a settled batch the spelling that is stored,
 * or else the file's most common one, and warns of that. It fails where a metric has two units or directions.
 * `news` gets the arrays new_hosts, new_models and new_metrics. */
bool spelling_unify(Transaction *transaction, Batch *batch, json_t *news, Error *error);
