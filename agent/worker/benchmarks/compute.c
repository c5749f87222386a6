/* Peak arithmetic for each type. */
#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/chains.h"
#include "common/os/log.h"

static const char *const OPS[] = {"plain", "fma", "mad", "dot"};

typedef struct {
    Arithmetic arithmetic;
    Shape gpu_start; /* what wins on Hopper */
} Type;

static const Space GPU_SPACE = {
    .axes = {{"op", 1, {OP_PLAIN}, OPS},
             {"width", 3, {1, 2, 4}, NULL},
             {"chains", 3, {2, 4, 8}, NULL},
             {"body", 3, {512, 1024, 2048}, NULL},
             {"items_per_unit", 4, {1024, 2048, 8192, 32768}, NULL}},
    .launch_axes = 1,
    .locals = {"local", 4, {64, 128, 256, 1024}, NULL},
    .smooth_axes = 1 << CHAINS_WIDTH | 1 << CHAINS_COUNT | 1 << CHAINS_BODY | 1 << CHAINS_ITEMS |
                   1 << (CHAINS_ITEMS + 1),
};

/* Two pipes with a latency of four want eight chains or more, in sixteen registers or more. Which width fills
 * a register is for the race to find. Chains and body are settled, because a CPU's compiler takes up to a
 * second a shape, and its noise could strand a search over several axes at a third of the speed. */
static const Space CPU_SPACE = {
    .axes = {{"op", 1, {OP_PLAIN}, OPS},
             {"width", 4, {1, 4, 8, 16}, NULL},
             {"chains", 1, {12}, NULL},
             {"body", 4, {48, 768, 1536, 3072}, NULL},
             {"items_per_unit", 1, {512}, NULL}},
    .launch_axes = 1,
    .first_axis = CHAINS_WIDTH,
    .smooth_axes = 1 << CHAINS_WIDTH,
    .start = {{OP_PLAIN, 8, 12, 1536, 512}, 16},
};

static void adjust(Shape *shape) {
    if (shape->values[CHAINS_OP] == OP_DOT)
        shape->values[CHAINS_WIDTH] = 1;
}

/* Sixteen steps of each chain, but four of scalars, which PoCL is very slow to compile. */
static void adjust_for_cpu(Shape *shape) {
    adjust(shape);
    const int width = shape->values[CHAINS_WIDTH];
    shape->values[CHAINS_BODY] = (width == 1 ? 4 : 16) * width * shape->values[CHAINS_COUNT];
}

/* Eight bytes gain 5% from a body twice as long. */
static void adjust_bytes_for_cpu(Shape *shape) {
    adjust_for_cpu(shape);
    if (shape->values[CHAINS_WIDTH] == 8)
        shape->values[CHAINS_BODY] *= 2;
}

/* mad() may be as inexact as a device likes, and then cannot be checked. */
static bool is_doubtful(const Shape *shape) {
    return shape->values[CHAINS_OP] == OP_MAD;
}

static Space space_for(const Device *device, const Type *type) {
    const Arithmetic *arithmetic = &type->arithmetic;
    Space space = device->is_cpu ? CPU_SPACE : GPU_SPACE;
    space.adjust = device->is_cpu ? adjust_for_cpu : adjust;
    space.is_doubtful = is_doubtful;
    if (arithmetic->is_float)
        space.axes[CHAINS_OP] = (Axis){"op", device->is_cpu ? 2 : 3, {OP_PLAIN, OP_FMA, OP_MAD}, OPS};
    else if (arithmetic->bits == 8)
        space.axes[CHAINS_OP] = (Axis){"op", 2, {OP_PLAIN, OP_DOT}, OPS};
    if (!device->is_cpu)
        space.start = type->gpu_start;
    else if (arithmetic->bits == 64)
        space.axes[CHAINS_WIDTH].count--; /* no register holds 16 of them */
    else if (arithmetic->bits == 16)
        space.start.values[CHAINS_WIDTH] = 16;
    else if (arithmetic->bits == 8)
        space.adjust = adjust_bytes_for_cpu;
    return space;
}

/* NVIDIA's driver does not list cl_khr_fp16, but compiles halves for the cards that have them. */
static bool check_support(const Harness *harness, const Arithmetic *arithmetic, const Experiment *experiment,
                          Error *error) {
    const Device *device = harness->rig->device;
    Setup probe = {.shape = experiment->space.start};
    if (!arithmetic->is_float || arithmetic->bits == 32 ||
        (arithmetic->bits == 64 ? device->has_fp64 : device->has_fp16))
        return true;
    if (arithmetic->bits == 16 && device->is_nvidia) {
        if (experiment_prepare(harness, experiment, &probe, error))
            return true;
        log_debug("no halves: %s", error->message);
    }
    return fail_as(error, ERROR_UNSUPPORTED, "the driver has no cl_khr_fp%u", arithmetic->bits);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    const Type *type = results->benchmark->variant;
    const Arithmetic *arithmetic = &type->arithmetic;
    const Space space = space_for(harness->rig->device, type);
    Chains chains;
    Experiment experiment;
    Setup chosen;
    if (!chains_set_up(harness->rig, arithmetic, (size_t)space_far_corner(&space).values[CHAINS_ITEMS],
                       &chains, &experiment, error))
        return false;
    experiment.space = space;
    if (!check_support(harness, arithmetic, &experiment, error) ||
        !experiment_measure(harness, &experiment, &results->of[0], &chosen, error))
        return false;
    if (chosen.shape.values[CHAINS_OP] == OP_DOT)
        result_add_note(&results->of[0],
                        "The dot product of four bytes was fastest; each counts as 8 operations.");
    return true;
}

#define COMPUTE(name, type, is_float, bits, quick, what, ...)                                                \
    {                                                                                                        \
        run, &(const Type){{type, is_float, bits}, {{OP_PLAIN, __VA_ARGS__}, 256}}, EFFORT_PEAK,             \
            .quick_metrics = (quick), .is_slow_to_build = true, .metrics = {                                 \
                {"compute." name, 1, AREA_COMPUTE, (is_float) ? "GFLOP/s" : "GOP/s", HIGHER_IS_BETTER,       \
                 "Multiply-adds on " what "; each counts as two operations."}                                \
            }                                                                                                \
    }

const Benchmark COMPUTE_BENCHMARKS[] = {
    COMPUTE("fp16", "half", true, 16, 0, "16-bit floats", 4, 4, 2048, 2048),
    COMPUTE("fp32", "float", true, 32, 1, "32-bit floats", 2, 2, 2048, 8192),
    COMPUTE("fp64", "double", true, 64, 0, "64-bit floats", 1, 4, 1024, 2048),
    COMPUTE("int8", "uchar", false, 8, 0, "bytes, as dot products where those are faster", 1, 4, 1024, 1024),
    COMPUTE("int16", "ushort", false, 16, 0, "16-bit integers", 1, 2, 1024, 32768),
    COMPUTE("int32", "uint", false, 32, 0, "32-bit integers", 1, 4, 1024, 8192),
    COMPUTE("int64", "ulong", false, 64, 0, "64-bit integers", 4, 4, 1024, 8192),
    {0},
};
