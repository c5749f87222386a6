/* Turns a run's readings into its health. */
#pragma once

#include "agent/parent/run/run.h"

typedef LIST_OF(Reading) Readings;

/* `loaded` were taken while a benchmark kept the device busy, and `last` is the latest of all. Results
 * also get their shares of the hardware's limits. */
void health_summarise(const Readings *loaded, const Reading *last, Run *run);

/* The same from a few readings of a device that may be idle, without what only load can show. */
Reading health_at_rest(const Readings *latest, DeviceType type);

/* How far the temperatures lie below their limits. A CPU that names no limit gets none. */
void health_add_margins(DeviceType type, Reading *reading);

/* What each counter has gained since `earlier`, unless the reading already has a larger rise. It also
 * notes how many NVLinks were up then. */
void health_add_rises(const Reading *earlier, Reading *reading);

/* Rounds a reading, or a figure that is stored beside one, to one decimal. */
double health_tenths(double value);

/* Adds what tells of a fault or of heat in the health of a later part of the run. Its clocks and its link say
 * nothing, since a command may leave the device idle. */
void health_add_faults(const Reading *later, DeviceType type, Reading *health);
