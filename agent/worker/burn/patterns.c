#include "agent/worker/burn/patterns.h"

#include "agent/worker/burn/load.h"

#define TALLY_WORDS 4096 /* as in the kernel, as is the next */
#define MOST_LOGGED 16
#define GPU_ITEMS 4
#define CPU_ITEMS 64
#define GPU_OPTIONS "-DPATTERN=0 -DITEMS=4"
#define CPU_OPTIONS "-DPATTERN=1 -DITEMS=64"

typedef struct {
    uint32_t groups[TALLY_WORDS], wrong_words;
    struct {
        uint32_t word, found, expected;
    } first[MOST_LOGGED];
} Log;

static cl_mem log_buffer;

static bool bind(const Launch *launch, const Region *region, Pattern next, Error *error) {
    const cl_ulong first = region->start_bytes / sizeof(cl_uint4);
    if (next.kind == PATTERN_NONE)
        return launch_bind(launch,
                           ARGUMENTS(ARGUMENT(log_buffer), ARGUMENT(region->buffer), ARGUMENT(first),
                                     ARGUMENT(region->holds)),
                           error);
    return launch_bind(launch,
                       ARGUMENTS(ARGUMENT(region->buffer), ARGUMENT(log_buffer), ARGUMENT(first),
                                 ARGUMENT(region->holds), ARGUMENT(next)),
                       error);
}

static Mismatch read_log(const Log *log, const Region *region, const Launch *launch) {
    static const char *const NAMES[] = {"no", "address", "moving", "random"};
    Mismatch mismatch = {
        .count = log->wrong_words,
        .pattern = label_format("%s%s", region->holds.flip ? "inverse " : "", NAMES[region->holds.kind])};
    uint64_t groups = 0;
    for (size_t i = 0; i < TALLY_WORDS; i++)
        groups += log->groups[i];
    for (size_t i = 0; i < MOST_LOGGED; i++) {
        uint64_t address = region->start_bytes + log->first[i].word * sizeof(uint32_t);
        bool is_logged = i < log->wrong_words && log->first[i].found != log->first[i].expected;
        if (is_logged && (mismatch.kind == PLACE_UNKNOWN || address < mismatch.place)) {
            mismatch.kind = PLACE_ADDRESS;
            mismatch.place = address;
            mismatch.found = log->first[i].found;
            mismatch.expected = log->first[i].expected;
        }
    }
    /* Some of the check did not run, or its own record is wrong. */
    if (groups != launch->global[0] / launch->local[0])
        mismatch.count = max_u64(mismatch.count, 1);
    return mismatch;
}

static bool sweep(const Harness *harness, Region *region, Pattern next, double *seconds, Mismatch *mismatch,
                  Error *error) {
    Rig *rig = harness->rig;
    bool is_cpu = rig->device->is_cpu;
    Launch launch = {.global = {region->size_bytes / sizeof(cl_uint4) / (is_cpu ? CPU_ITEMS : GPU_ITEMS)}};
    Timing timing;
    Log log;
    if ((!log_buffer && !rig_buffer(rig, sizeof log, &log_buffer, error)) ||
        !programs_kernel(rig,
                         &(KernelSource){"burn_memory.cl", .options = is_cpu ? CPU_OPTIONS : GPU_OPTIONS},
                         next.kind ? "burn_rewrite" : "burn_check", &launch.kernel, error))
        return false;
    launch.local[0] = launch_local_within(rig, launch.kernel, is_cpu ? 16 : 256);
    if (!rig_zero(rig, log_buffer, sizeof log, error) || !bind(&launch, region, next, error) ||
        !launch_burst(rig, &launch, 1, &timing, error) ||
        !rig_read(rig, log_buffer, 0, sizeof log, &log, error))
        return false;
    *seconds = timing_believed_seconds(&timing, harness->gauge.clock);
    *mismatch = read_log(&log, region, &launch);
    region->holds = next.kind ? next : region->holds;
    return true;
}

bool patterns_sweep(const Harness *harness, Region *region, Pattern next, double *seconds, Error *error) {
    Mismatch mismatch;
    if (!sweep(harness, region, next, seconds, &mismatch, error))
        return false;
    if (mismatch.count > 0)
        load_report(mismatch);
    return true;
}

bool patterns_prove_check(const Harness *harness, Region *region, Error *error) {
    Mismatch mismatch;
    uint32_t word = 0;
    double seconds = 0;
    if (!patterns_sweep(harness, region, (Pattern){0}, &seconds, error) ||
        !rig_read(harness->rig, region->buffer, 0, sizeof word, &word, error) ||
        !rig_write(harness->rig, region->buffer, sizeof word, &(uint32_t){word ^ 1}, error) ||
        !sweep(harness, region, (Pattern){0}, &seconds, &mismatch, error))
        return false;
    return (mismatch.count == 1 && mismatch.kind == PLACE_ADDRESS && mismatch.place == region->start_bytes &&
            mismatch.expected == word) ||
           fail_wrong(error, "one word was corrupted on purpose, and the check found %ju",
                      (uintmax_t)mismatch.count);
}
