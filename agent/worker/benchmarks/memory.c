/* Global memory bandwidth: read, write, copy and triad. The kernels are in kernels/memory.cl. */
#include <sodium.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/streaming.h"
#include "agent/worker/verification/random_data.h"
#include "agent/worker/verification/tally.h"
#include "agent/worker/verification/witness.h"

/* Odd, so that multiplying by it loses no bit of the second input. */
#define TRIAD_FACTOR 3

/* Inputs are shifted by whole multiples of 64 KiB, so that accesses stay aligned. */
#define SHIFT_STEP_WORDS 16384

typedef struct {
    const char *kernel;
    unsigned inputs, outputs;
    Shape gpu_start;
} Traffic;

typedef struct {
    Rig *rig;
    const Traffic *traffic;
    size_t size_bytes;
    cl_mem output, inputs[2], tally;
    Expected expected; /* in the output, or in the input of a read */
} Memory;

static void lay_out(void *state, Setup *setup) {
    const Memory *memory = state;
    streaming_cover(setup, memory->size_bytes);
    setup->work = (memory->traffic->inputs + memory->traffic->outputs) * (double)memory->size_bytes / 1e9;
}

static bool bind_read(void *state, const Setup *setup, Error *error) {
    const Memory *memory = state;
    return witness_bind(&setup->launch, memory->inputs[0], memory->tally, error);
}

static bool bind_output(void *state, const Setup *setup, Error *error) {
    const Memory *memory = state;
    const Term *terms = memory->expected.terms;
    const uint32_t scalar = memory->traffic->inputs == 0 ? terms[0].seed : TRIAD_FACTOR;
    return launch_bind(&setup->launch,
                       ARGUMENTS(ARGUMENT(memory->output), ARGUMENT(memory->inputs[0]),
                                 ARGUMENT(memory->inputs[1]), ARGUMENT(memory->tally), ARGUMENT(scalar),
                                 ARGUMENT(terms[0].shift), ARGUMENT(terms[1].shift)),
                       error);
}

/* See SHIFTED in the kernels. */
static void vary(void *state) {
    Memory *memory = state;
    uint32_t steps = (uint32_t)(memory->size_bytes / sizeof(uint32_t) / SHIFT_STEP_WORDS);
    for (unsigned i = 0; i < memory->traffic->inputs; i++)
        memory->expected.terms[i].shift = randombytes_uniform(steps) * SHIFT_STEP_WORDS;
}

static bool reset(void *state, const Setup *setup, Error *error) {
    const Memory *memory = state;
    uint32_t poison = memory->expected.terms[0].seed + 1;
    (void)setup;
    return tally_clear(memory->rig, memory->tally, error) &&
           (!memory->output ||
            random_data_fill(memory->rig, memory->output, memory->size_bytes, poison, error));
}

static bool verify_read(void *state, const Setup *setup, size_t launches, Error *error) {
    const Memory *memory = state;
    uint32_t found = 0, sum = 0;
    return witness_audit(memory->rig, &setup->launch, memory->tally, launches, &found, error) &&
           random_data_check(memory->rig, memory->inputs[0], memory->size_bytes, &memory->expected, &sum,
                             error) &&
           witness_check_sum(found, sum, error);
}

static bool verify_output(void *state, const Setup *setup, size_t launches, Error *error) {
    const Memory *memory = state;
    uint32_t sum = 0;
    (void)setup;
    return random_data_check(memory->rig, memory->output, memory->size_bytes, &memory->expected, &sum,
                             error) &&
           tally_check_launches(memory->rig, memory->tally, launches, error);
}

static bool set_up(Memory *memory, Error *error) {
    Term *terms = memory->expected.terms;
    terms[0] = (Term){.seed = randombytes_random(), .factor = 1};
    terms[1] = (Term){.seed = randombytes_random(), .factor = memory->traffic->inputs > 1 ? TRIAD_FACTOR : 0};
    for (unsigned i = 0; i < memory->traffic->inputs; i++)
        if (!rig_buffer(memory->rig, memory->size_bytes, &memory->inputs[i], error) ||
            !random_data_fill(memory->rig, memory->inputs[i], memory->size_bytes, terms[i].seed, error))
            return false;
    /* The output stays untouched, so that the cold launch pays for lazy allocation as a user's would. */
    return (memory->traffic->outputs == 0 ||
            rig_buffer(memory->rig, memory->size_bytes, &memory->output, error)) &&
           tally_create(memory->rig, &memory->tally, error);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    static const char *const STORES[] = {"plain", "streaming"};
    const Traffic *traffic = results->benchmark->variant;
    Memory memory = {.rig = harness->rig, .traffic = traffic};
    if (!harness_size_buffers(harness, traffic->inputs + traffic->outputs, &memory.size_bytes,
                              &results->of[0], error) ||
        !set_up(&memory, error))
        return false;
    const Experiment experiment = {
        .source.file = "memory.cl",
        .kernel = traffic->kernel,
        .space =
            streaming_space(harness->rig->device, (Axis){"store", traffic->outputs ? 2 : 1, {0, 1}, STORES},
                            traffic->gpu_start),
        .size = memory.size_bytes,
        .state = &memory,
        .lay_out = lay_out,
        .bind = traffic->outputs ? bind_output : bind_read,
        .vary = traffic->outputs ? vary : NULL,
        .reset = reset,
        .verify = traffic->outputs ? verify_output : verify_read,
    };
    return experiment_measure(harness, &experiment, &results->of[0], NULL, error);
}

#define BANDWIDTH(name, inputs, outputs, width, items, local, description)                                   \
    {                                                                                                        \
        run, &(const Traffic){"memory_" name, inputs, outputs, {{0, INTERLEAVED, width, items}, local}},     \
            EFFORT_FULL, .quick_metrics = 1, .is_slow_to_build = true, .metrics = {                          \
                {"memory." name, 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER, description}                      \
            }                                                                                                \
    }

const Benchmark MEMORY_BENCHMARKS[] = {
    BANDWIDTH("read", 1, 0, 1, 8, 128, "Reading one buffer of device memory."),
    BANDWIDTH("write", 0, 1, 2, 2, 256, "Writing one buffer of device memory."),
    BANDWIDTH("copy", 1, 1, 2, 2, 128, "Copying one buffer to another; bytes read plus bytes written."),
    BANDWIDTH("triad", 2, 1, 2, 1, 128, "a = b + s × c over three buffers; bytes read plus bytes written."),
    {0},
};
