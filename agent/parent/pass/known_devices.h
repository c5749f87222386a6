/* Remembers the devices from one listing to the next, so that one which has gone is missed. */
#pragma once

#include "agent/parent/supervisor/supervisor.h"

/* Raises a notice for each broken driver and each device that has gone. The remembered devices of a broken
 * driver are added to the inventory with its fault, so that they get a failed run. */
void census_take(const char *state_folder, Inventory *inventory);

/* What tells a device from the others of its host. The caller frees it. */
char *census_key(const json_t *description);
