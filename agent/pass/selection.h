/* Reads the options that say which devices to use, and how long to wait for them. */
#pragma once

#include "agent/supervisor/supervisor.h"
#include "common/settings.h"

bool selection_timeout(const Settings *settings, long long *timeout_s, Error *error);

/* Whether --device chooses this entry of the inventory. Without the option, all are chosen. */
bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index);

/* Fails if a --device matches nothing. */
bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error);
