/* A first look at a device, before any benchmark: what a launch costs, how much one may do, and whether
 * the driver's clock can be believed. */
#pragma once

#include "agent/worker/opencl/launch.h"

typedef struct {
    double overhead_s;  /* see timing.h */
    double bytes_per_s; /* of a plain fill: rough, and 0 until the gauge is taken */
    bool events_agree;  /* for commands that are too short to be checked against the host's clock */
} Gauge;

/* The fill grows from a size that any device does at once, to at most `most_bytes`. */
bool gauge_take(Rig *rig, uint64_t most_bytes, Gauge *gauge, Error *error);
