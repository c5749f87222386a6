/* Reads the options that say what to measure, and how. */
#pragma once

#include "agent/supervisor/supervisor.h"
#include "common/settings.h"

bool selection_timeout(const Settings *settings, long long *timeout_s, Error *error);

/* The caller releases `plan->metrics` either way. */
bool selection_plan(const Settings *settings, Plan *plan, Error *error);

/* Whether --device chooses this entry of the inventory. Without the option, all are chosen. */
bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index);

/* Fails if a --device matches nothing. */
bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error);
