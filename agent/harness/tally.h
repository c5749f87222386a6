/* Counters that kernels add to with TALLY(), in kernels/prelude.cl. They wrap at 2^32. */
#pragma once

#include "agent/opencl/rig.h"

#define TALLY_COUNTERS 16

/* The rig owns the buffer. It starts at zero. */
bool tally_create(Rig *rig, cl_mem *tally, Error *error);
bool tally_clear(Rig *rig, cl_mem tally, Error *error);
bool tally_read(Rig *rig, cl_mem tally, uint32_t counters[TALLY_COUNTERS], Error *error);
