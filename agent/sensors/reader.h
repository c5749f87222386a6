/* The process that reads a device's sensors, since NVML and sysfs can hang with their driver. It sends a
 * reading ten times a second until it is killed. */
#pragma once

#include "agent/sensors/source.h"

/* Finds the device's sources, once. One that has none gives empty readings. */
Sensors sensors_open(const char *root, const DeviceInfo *device);
void sensors_close(Sensors *sensors);

/* What comes from a counter is missing from the first reading. `now_s` is on any steady clock. */
Reading sensors_read(Sensors *sensors, double now_s);

/* Returns only if no agent started it. */
int reader_main(void);
