/* Reads the options that say what to measure. */
#pragma once

#include "agent/parent/run/plan.h"
#include "common/cli/settings.h"

/* The caller frees the plan either way. */
bool planning_read(const Settings *settings, Plan *plan, Error *error);

/* The same, but quick unless a flag says otherwise: a profile in the file is meant for the daemon. */
bool planning_for_check(const Settings *settings, Plan *plan, Error *error);

/* The same for a request from the server, whose `profile` and `metrics` replace the settings' where given. It
 * can only choose among this machine's benchmarks: a metric that is not one of them is passed over, and
 * having none is an error. */
bool planning_for_request(const Settings *settings, const char *profile, const Texts *metrics, Plan *plan,
                          Error *error);

/* Fails, saying why, unless plan_compares. */
bool planning_check_compares(const Plan *plan, Error *error);

/* A burn of that length. `only` and `profile` count only as flags. */
bool planning_for_burn(const Settings *settings, double seconds, Plan *plan, Error *error);

/* The longest burn that the server may ask for; 0 if it may ask for none. */
bool planning_read_allowed_burn(const Settings *settings, double *seconds, Error *error);

/* Fails, saying why, unless that allows it. */
bool planning_for_requested_burn(const Settings *settings, double seconds, Plan *plan, Error *error);
