/* A job of more than 2^32 work-items, split into launches that are each short. */
#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/verification/random_data.h"
#include "agent/worker/verification/tally.h"

#define ITEMS_A_MARK 4096 /* as in the kernel */
#define MOST_PIECE_ITEMS ((size_t)1 << 30)
#define LARGEST_GROUP 1024

/* The job is 2^32 items and one piece more. Pieces run from its end, round and round, so that even a device
 * too slow to finish it reaches the items past 2^32. */
typedef struct {
    Rig *rig;
    Launch launch;
    cl_mem tally;
    uint64_t runs; /* since the reset */
} Job;

static uint64_t pieces_of(const Job *job) {
    return ((uint64_t)1 << 32) / job->launch.global[0] + 1;
}

static uint64_t first_item_of(const Job *job, uint64_t run) {
    return (pieces_of(job) - 1 - run % pieces_of(job)) * job->launch.global[0];
}

static bool run_piece(void *state, double *seconds, Error *error) {
    Job *job = state;
    const uint64_t first = first_item_of(job, job->runs++);
    Timing timing = {0};
    bool ok = launch_bind(&job->launch, ARGUMENTS(ARGUMENT(job->tally), ARGUMENT(first)), error) &&
              launch_burst(job->rig, &job->launch, 1, &timing, error);
    *seconds = timing.host_s;
    return ok;
}

static bool reset(void *state, Error *error) {
    Job *job = state;
    job->runs = 0;
    return tally_clear(job->rig, job->tally, error);
}

static bool verify(void *state, size_t runs, Error *error) {
    const Job *job = state;
    uint32_t counters[TALLY_COUNTERS], expected = 0;
    for (size_t run = 0; run < runs; run++) {
        uint32_t first = (uint32_t)(first_item_of(job, run) / ITEMS_A_MARK);
        for (uint32_t mark = 0; mark < job->launch.global[0] / ITEMS_A_MARK; mark++)
            expected += random_word(first + mark, 1);
    }
    return tally_read(job->rig, job->tally, counters, error) &&
           (counters[TALLY_AUDIT_SUM] == expected ||
            fail_wrong(error, "the work-items' marks add up to %08x, not %08x", counters[TALLY_AUDIT_SUM],
                       expected));
}

static bool size_pieces(const Harness *harness, Job *job, Error *error) {
    job->launch.global[0] = ITEMS_A_MARK;
    job->launch.local[0] = launch_local_within(job->rig, job->launch.kernel, LARGEST_GROUP);
    for (; !harness_is_smoke(harness) && job->launch.global[0] < MOST_PIECE_ITEMS;
         job->launch.global[0] *= 4) {
        double first_s = 0, second_s = 0; /* the first may include a compilation */
        if (!run_piece(job, &first_s, error) || !run_piece(job, &second_s, error))
            return false;
        if (first_s > USUAL_LAUNCH_S / 2 && second_s > USUAL_LAUNCH_S / 2)
            break;
    }
    return true;
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Job job = {.rig = harness->rig};
    Result *result = &results->of[0];
    if (!tally_create(job.rig, &job.tally, error) ||
        !programs_kernel(job.rig, &(KernelSource){.file = "split_job.cl"}, "piece", &job.launch.kernel,
                         error) ||
        !size_pieces(harness, &job, error) ||
        !operation_measure(harness,
                           &(Operation){(double)job.launch.global[0] / 1e9, &job, run_piece, reset, verify},
                           result, error))
        return false;
    double pieces = (double)pieces_of(&job), piece_items = (double)job.launch.global[0],
           checked = (double)min_u64(job.runs, pieces_of(&job));
    result_add_fact(result, "job_items", pieces * piece_items);
    result_add_fact(result, "launch_items", piece_items);
    result_add_fact(result, "checked_items", checked * piece_items);
    result_add_note(
        result,
        "A job of %.0f work-items splits into %.0f launches here; the last %.0f were run and checked.",
        pieces * piece_items, pieces, checked);
    return true;
}

const Benchmark SPLIT_JOB_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF,
     .metrics = {{"workgroup.split", 1, AREA_COMPUTE, "Gitem/s", HIGHER_IS_BETTER,
                  "Starting nearly empty work-items, in a job of over 2^32 that is split into launches."}}},
    {0},
};
