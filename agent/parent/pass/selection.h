/* Reads the options that say which devices to use. */
#pragma once

#include "agent/parent/supervisor/inventory.h"
#include "common/cli/settings.h"

/* Whether --device chooses this entry of the inventory. Without the option, all are chosen. */
bool selection_has_device(const Settings *settings, const Inventory *inventory, size_t index);

/* The same for a device that is not in the inventory. */
bool selection_names(const Settings *settings, const DeviceInfo *device);

/* Whether one value of --device would choose that entry. */
bool selection_matches(const char *wanted, const Inventory *inventory, size_t index);

/* Fails if a --device matches nothing. */
bool selection_check_devices(const Settings *settings, const Inventory *inventory, Error *error);
