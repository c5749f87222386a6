/* Proof for kernels that only read. Writing every sum out would be traffic of its own, so with REPORT_SUM(),
 * in kernels/prelude.cl, only the few work-items whose sum is at most a threshold report it: no load can be
 * dropped, and each launch leaves the same trace. In an audit, which is not timed, all of them report.
 * Such a kernel's first arguments are its data, a tally, the threshold and the audit flag. */
#pragma once

#include "agent/worker/opencl/launch.h"

/* Sets those four. */
bool witness_bind(const Launch *launch, cl_mem data, cl_mem tally, Error *error);

/* Audits with one more launch, and checks that each of `launches` left the same trace. `sum` gets the sum
 * of all that the audit read, for the caller to check. */
bool witness_audit(Rig *rig, const Launch *launch, cl_mem tally, size_t launches, uint32_t *sum,
                   Error *error);

bool witness_check_sum(uint32_t found, uint32_t expected, Error *error);
