/* From source text to a first result. Some drivers compile only at the first launch, so that is included. */
#include <sodium.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/verification/random_data.h"
#include "common/os/clock.h"

typedef struct {
    Rig *rig;
    cl_mem word;
    uint32_t expected;
} Building;

static bool build_and_launch(void *state, double *seconds, Error *error) {
    Building *building = state;
    const uint32_t salt = randombytes_random();
    const Label options = label_format("-DSALT=%uu", salt);
    double start_s = clock_seconds();
    bool ok = launch_plain(building->rig, &(KernelSource){.file = "build.cl", .options = options.text},
                           "salted", 1, ARGUMENTS(ARGUMENT(building->word)), error);
    *seconds = clock_seconds() - start_s;
    building->expected = random_word(building->expected, salt);
    return ok;
}

static bool verify(void *state, size_t runs, Error *error) {
    const Building *building = state;
    uint32_t found = 0;
    return rig_read(building->rig, building->word, 0, sizeof found, &found, error) &&
           (found == building->expected ||
            fail_wrong(error, "%zu new kernels gave %08x, not %08x", runs, found, building->expected));
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Building building = {.rig = harness->rig};
    Harness brief = *harness;
    brief.profile = profile_sparing(&harness->profile);
    return rig_buffer(building.rig, sizeof(uint32_t), &building.word, error) &&
           rig_zero(building.rig, building.word, sizeof(uint32_t), error) &&
           operation_measure(&brief, &(Operation){1e-3, &building, build_and_launch, NULL, verify},
                             &results->of[0], error);
}

const Benchmark BUILD_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF, .fills_driver_cache = true,
     .metrics = {{"launch.build", 1, AREA_HOST, "ms", LOWER_IS_BETTER,
                  "Compiling a small kernel that no cache holds, and running it once."}}},
    {0},
};
