/* Analyses the cohorts of one model and platform, and stores their verdicts and variances. */
#pragma once

#include "server/analyser/roster.h"
#include "server/analysis/signal.h"

/* The signals' texts live in `names`, a JSON array. */
bool family_analyse(Transaction *transaction, const Roster *roster, const char *model, const char *platform,
                    json_t *names, Signals *signals, Error *error);
