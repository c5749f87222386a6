#include "agent/worker/verification/witness.h"

#include "agent/worker/verification/tally.h"

/* How many work-items report in a timed launch: enough that some always do, too few to cost. */
#define WITNESSES 64
#define AUDIT_ARGUMENT 3

bool witness_bind(const Launch *launch, cl_mem data, cl_mem tally, Error *error) {
    uint64_t items = launch->global[0] * max_u64(launch->global[1], 1);
    const cl_uint threshold = (cl_uint)min_u64((uint64_t)UINT32_MAX * WITNESSES / items, UINT32_MAX),
                  audit = false;
    return launch_bind(
        launch, ARGUMENTS(ARGUMENT(data), ARGUMENT(tally), ARGUMENT(threshold), ARGUMENT(audit)), error);
}

static bool set_audit(const Launch *launch, cl_uint audit, Error *error) {
    return launch_bind_from(launch, AUDIT_ARGUMENT, ARGUMENTS(ARGUMENT(audit)), error);
}

bool witness_audit(Rig *rig, const Launch *launch, cl_mem tally, size_t launches, uint32_t *sum,
                   Error *error) {
    uint32_t timed[TALLY_COUNTERS], audit[TALLY_COUNTERS];
    if (!tally_read(rig, tally, timed, error) || !tally_clear(rig, tally, error) ||
        !set_audit(launch, true, error) || !launch_once(rig, launch, error) ||
        !set_audit(launch, false, error) || !tally_read(rig, tally, audit, error))
        return false;
    *sum = audit[TALLY_AUDIT_SUM];
    return timed[TALLY_WITNESS] == (uint32_t)launches * audit[TALLY_WITNESS] ||
           fail_wrong(error, "the %zu timed launches did not all read the same data", launches);
}

bool witness_check_sum(uint32_t found, uint32_t expected, Error *error) {
    return found == expected || fail_wrong(error, "the words read add up to %08x, not %08x", found, expected);
}
