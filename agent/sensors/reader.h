/* The process that reads a device's sensors, since NVML and sysfs can hang with their driver. It starts as
 *
 *     clfleet-agent sensor REQUEST
 *
 * where REQUEST is JSON with a "device" and a "root", and sends a sample ten times a second until it is
 * killed. */
#pragma once

#define SENSOR_COMMAND "sensor"

int sensor_main(char **arguments);
