/* Reads the options that say what to measure. */
#pragma once

#include "agent/plan.h"
#include "common/settings.h"

/* The caller frees the plan either way. */
bool planning_read(const Settings *settings, Plan *plan, Error *error);
