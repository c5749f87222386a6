/* Global memory bandwidth: read, write, copy and triad. The kernels are in kernels/memory.cl. */
#include <sodium.h>

#include "agent/benchmarks/registry.h"
#include "agent/harness/random_data.h"
#include "agent/harness/tally.h"

/* Odd, so that multiplying by it loses no bit of the second input. */
#define TRIAD_FACTOR 3

/* How many work-items report their sum in a timed read: enough that some always do, too few to cost. */
#define WITNESSES 64

/* Inputs are shifted by whole multiples of 64 KiB, so that accesses stay aligned. */
#define SHIFT_STEP_WORDS 16384

/* As in the kernels. */
enum {
    WITNESS,
    AUDIT_SUM
};
enum {
    INTERLEAVED,
    BLOCKED,
    STRIDED
};
enum {
    PLAIN,
    STREAMING
};

enum {
    AXIS_STORE,
    AXIS_PATTERN,
    AXIS_WIDTH,
    AXIS_ITEMS
};

static const char *const PATTERNS[] = {"interleaved", "blocked", "strided"};
static const char *const STORES[] = {"plain", "streaming"};

static const Space GPU_SPACE = {
    .axes = {{"store", 2, {PLAIN, STREAMING}, STORES},
             {"pattern", 3, {INTERLEAVED, BLOCKED, STRIDED}, PATTERNS},
             {"width", 5, {1, 2, 4, 8, 16}, NULL},
             {"items", 5, {1, 2, 4, 8, 16}, NULL}},
    .first_axis =
        AXIS_PATTERN, /* the store matters least here, and an early tie could block a better width */
    .locals = {"local", 5, {64, 128, 256, 512, 1024}, NULL},
    .cross_locals = true,
    .start = {{PLAIN, INTERLEAVED, 4, 2}, 256},
};

static const Space CPU_SPACE = {
    .axes = {{"store", 2, {PLAIN, STREAMING}, STORES},
             {"pattern", 3, {INTERLEAVED, BLOCKED, STRIDED}, PATTERNS},
             {"width", 3, {4, 8, 16}, NULL},
             {"items", 5, {1, 4, 8, 16, 256}, NULL}},
    .locals = {"local", 3, {16, 128, 1024}, NULL},
    .start = {{PLAIN, BLOCKED, 16, 4}, 128},
};

typedef struct {
    const char *kernel;
    unsigned inputs, outputs;
} Operation;

typedef struct {
    Rig *rig;
    Operation operation;
    size_t size_bytes;
    cl_mem output, inputs[2], tally;
    Expected expected; /* in the output, or in the input of a read */
} Memory;

static size_t global_size(void *state, const Shape *shape) {
    const Memory *memory = state;
    return memory->size_bytes / sizeof(uint32_t) / (size_t)shape->values[AXIS_WIDTH] /
           (size_t)shape->values[AXIS_ITEMS];
}

/* The kernels' `scalar`: a read's threshold, a write's seed, a triad's factor. */
static uint32_t scalar_for(const Memory *memory, const Launch *launch) {
    if (memory->operation.outputs == 0)
        return (uint32_t)min_u64((uint64_t)UINT32_MAX * WITNESSES / launch->global, UINT32_MAX);
    return memory->operation.inputs == 0 ? memory->expected.terms[0].seed : TRIAD_FACTOR;
}

static bool bind(const Memory *memory, const Launch *launch, uint32_t audit, Error *error) {
    uint32_t scalar = scalar_for(memory, launch);
    const Term *terms = memory->expected.terms;
    const Argument arguments[] = {ARGUMENT(memory->output),
                                  ARGUMENT(memory->inputs[0]),
                                  ARGUMENT(memory->inputs[1]),
                                  ARGUMENT(memory->tally),
                                  ARGUMENT(scalar),
                                  ARGUMENT(terms[0].shift),
                                  ARGUMENT(terms[1].shift),
                                  ARGUMENT(audit)};
    return rig_set_arguments(launch->kernel, arguments, COUNT_OF(arguments), error);
}

static bool set_arguments(void *state, const Launch *launch, Error *error) {
    return bind(state, launch, false, error);
}

/* See SHIFTED in the kernels. */
static void vary(void *state) {
    Memory *memory = state;
    uint32_t steps = (uint32_t)(memory->size_bytes / sizeof(uint32_t) / SHIFT_STEP_WORDS);
    for (unsigned i = 0; i < memory->operation.inputs; i++)
        memory->expected.terms[i].shift = randombytes_uniform(steps) * SHIFT_STEP_WORDS;
}

static bool reset(void *state, Error *error) {
    const Memory *memory = state;
    uint32_t poison = memory->expected.terms[0].seed + 1;
    return tally_clear(memory->rig, memory->tally, error) &&
           (!memory->output ||
            random_data_fill(memory->rig, memory->output, memory->size_bytes, poison, error));
}

/* One more launch of the same kernel, in which every work-item reports. Its sum must be the buffer's, and
 * each timed launch must have left the trace that it leaves. */
static bool verify_read(void *state, const Launch *launch, size_t launches, Error *error) {
    const Memory *memory = state;
    Rig *rig = memory->rig;
    uint32_t timed[TALLY_COUNTERS], audit[TALLY_COUNTERS], sum = 0;
    if (!tally_read(rig, memory->tally, timed, error) || !tally_clear(rig, memory->tally, error) ||
        !bind(memory, launch, true, error) || !rig_launch(rig, launch, error) ||
        !tally_read(rig, memory->tally, audit, error) ||
        !random_data_check(rig, memory->inputs[0], memory->size_bytes, &memory->expected, &sum, error))
        return false;
    if (audit[AUDIT_SUM] != sum)
        return fail(error, "wrong result: the words read add up to %08x, not %08x", audit[AUDIT_SUM], sum);
    return timed[WITNESS] == (uint32_t)launches * audit[WITNESS] ||
           fail(error, "wrong result: the %zu timed launches did not all read the same data", launches);
}

static bool verify_output(void *state, const Launch *launch, size_t launches, Error *error) {
    const Memory *memory = state;
    uint32_t counters[TALLY_COUNTERS], sum = 0;
    (void)launch;
    return random_data_check(memory->rig, memory->output, memory->size_bytes, &memory->expected, &sum,
                             error) &&
           tally_read(memory->rig, memory->tally, counters, error) &&
           (counters[WITNESS] == launches ||
            fail(error, "wrong result: %u of %zu launches ran to their end", counters[WITNESS], launches));
}

static bool set_up(Memory *memory, Error *error) {
    Term *terms = memory->expected.terms;
    terms[0] = (Term){.seed = randombytes_random(), .factor = 1};
    terms[1] =
        (Term){.seed = randombytes_random(), .factor = memory->operation.inputs > 1 ? TRIAD_FACTOR : 0};
    for (unsigned i = 0; i < memory->operation.inputs; i++)
        if (!rig_buffer(memory->rig, memory->size_bytes, &memory->inputs[i], error) ||
            !random_data_fill(memory->rig, memory->inputs[i], memory->size_bytes, terms[i].seed, error))
            return false;
    /* The output stays untouched, so that the cold launch pays for lazy allocation as a user's would. */
    return (memory->operation.outputs == 0 ||
            rig_buffer(memory->rig, memory->size_bytes, &memory->output, error)) &&
           tally_create(memory->rig, &memory->tally, error);
}

static bool measure(const Harness *harness, Operation operation, json_t *result, Error *error) {
    Memory memory = {.rig = harness->rig, .operation = operation};
    unsigned buffers = operation.inputs + operation.outputs;
    if (!harness_size_buffers(harness, buffers, &memory.size_bytes, result, error) || !set_up(&memory, error))
        return false;
    Experiment experiment = {
        .file = "memory.cl",
        .kernel = operation.kernel,
        .space = rig_device(harness->rig)->is_cpu ? CPU_SPACE : GPU_SPACE,
        .size = memory.size_bytes,
        .work_per_launch = buffers * (double)memory.size_bytes / 1e9,
        .state = &memory,
        .global_size = global_size,
        .set_arguments = set_arguments,
        .vary = operation.outputs ? vary : NULL,
        .reset = reset,
        .verify = operation.outputs ? verify_output : verify_read,
    };
    if (operation.outputs == 0)
        experiment.space.axes[AXIS_STORE].count = 1;
    return harness_measure(harness, &experiment, result, error);
}

bool memory_read(const Harness *harness, json_t *result, Error *error) {
    return measure(harness, (Operation){"memory_read", .inputs = 1, .outputs = 0}, result, error);
}

bool memory_write(const Harness *harness, json_t *result, Error *error) {
    return measure(harness, (Operation){"memory_write", .inputs = 0, .outputs = 1}, result, error);
}

bool memory_copy(const Harness *harness, json_t *result, Error *error) {
    return measure(harness, (Operation){"memory_copy", .inputs = 1, .outputs = 1}, result, error);
}

bool memory_triad(const Harness *harness, json_t *result, Error *error) {
    return measure(harness, (Operation){"memory_triad", .inputs = 2, .outputs = 1}, result, error);
}
