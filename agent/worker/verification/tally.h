/* Counters that kernels add to with TALLY(), in kernels/prelude.cl. They wrap at 2^32. */
#pragma once

#include "agent/worker/opencl/launch.h"

#define TALLY_COUNTERS 16

/* The counters that the prelude's own macros use. */
enum {
    TALLY_WITNESS,
    TALLY_AUDIT_SUM
};

/* Those of the checks in kernels/harness.cl. */
enum {
    WORDS_SEEN,
    WORDS_WRONG,
    WORDS_SUM
};

/* The rig owns the buffer. It starts at zero. */
bool tally_create(Rig *rig, cl_mem *tally, Error *error);
bool tally_clear(Rig *rig, cl_mem tally, Error *error);
bool tally_read(Rig *rig, cl_mem tally, uint32_t counters[TALLY_COUNTERS], Error *error);

/* For kernels that end with COUNT_LAUNCH(). */
bool tally_check_launches(Rig *rig, cl_mem tally, size_t launches, Error *error);
