/* Dense products on the matrix units, in bursts that are too short to reach the power limit. */
#include "agent/worker/benchmarks/matrix.h"

#include <math.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/matrix_instructions.h"
#include "common/text.h"

/* Half of the time is rest, and the work between two rests is too short for the power controller to see. */
#define LAUNCH_S 0.002
#define REST_SHARE 1
#define MOST_LANES 128
#define MOST_ITEMS_A_UNIT 2048

/* Two groups of four warps fill a compute unit's registers, and take turns at its matrix units. */
static const Space WGMMA_SPACE = {
    .axes = {{"items_per_unit", 1, {256}, NULL}}, .launch_axes = 1, .start = {{256}, 256}};

static const Space SPACE = {.axes = {{"items_per_unit", 4, {128, 512, 1024, MOST_ITEMS_A_UNIT}, NULL}},
                            .launch_axes = 1,
                            .start = {{MOST_ITEMS_A_UNIT}, 128}};

typedef struct {
    const Instruction *instruction;
    Digests digests;
    cl_mem operands, tiles;
    uint32_t *found_tiles;
    bool do_units_disagree;
    Setup chosen;
} Matrix;

static size_t sums_of(const Instruction *instruction) {
    return (size_t)instruction->rows * instruction->columns;
}

static size_t tile_bytes_of(const Instruction *instruction) {
    return sums_of(instruction) * products_sum_bytes(instruction->format);
}

static void lay_out(void *state, Setup *setup) {
    const Matrix *matrix = state;
    const Instruction *instruction = matrix->instruction;
    double operations = 2.0 * PRODUCT_STEPS * 2 * (double)sums_of(instruction) * instruction->depth;
    experiment_spread(setup, matrix->digests.rig->device->compute_units * (size_t)setup->shape.values[0],
                      operations / instruction->lanes / 1e9);
}

static bool bind_all(const Matrix *matrix, const Launch *launch, cl_mem audit, uint32_t rounds,
                     Error *error) {
    const uint32_t zero = 0;
    if (launch->local[0] < matrix->instruction->lanes)
        return fail_as(error, ERROR_BUILD, "the kernel allows groups of only %zu", launch->local[0]);
    return launch_bind(launch,
                       ARGUMENTS(ARGUMENT(matrix->digests.buffer), ARGUMENT(matrix->operands),
                                 ARGUMENT(audit), ARGUMENT(rounds), ARGUMENT(zero)),
                       error);
}

static bool bind(void *state, const Setup *setup, Error *error) {
    return bind_all(state, &setup->launch, NULL, setup->rounds, error);
}

static bool reset(void *state, const Setup *setup, Error *error) {
    return digests_reset(&((Matrix *)state)->digests, setup->launch.global[0], error);
}

static bool audit(const Matrix *matrix, const Launch *launch, Error *error) {
    Rig *rig = matrix->digests.rig;
    size_t size_bytes = 2 * tile_bytes_of(matrix->instruction);
    return rig_zero(rig, matrix->tiles, size_bytes, error) &&
           bind_all(matrix, launch, matrix->tiles, 1, error) && launch_once(rig, launch, error) &&
           rig_read(rig, matrix->tiles, 0, size_bytes, matrix->found_tiles, error);
}

/* What each lane adds to its digest in so many rounds, going by the last audit. */
static void expect(const Matrix *matrix, uint32_t rounds, uint32_t *expected) {
    size_t lanes = matrix->instruction->lanes,
           part_words = tile_bytes_of(matrix->instruction) / sizeof(uint32_t) / lanes;
    for (size_t part = 0; part < 2 * lanes; part++)
        expected[part % lanes] +=
            rounds * products_digest(matrix->found_tiles + part * part_words, part_words);
}

static bool verify(void *state, const Setup *setup, size_t launches, Error *error) {
    Matrix *matrix = state;
    const Instruction *instruction = matrix->instruction;
    size_t lanes = instruction->lanes;
    uint32_t expected[MOST_LANES] = {0};
    if (!digests_read(&matrix->digests, error) || !audit(matrix, &setup->launch, error))
        return false;
    for (size_t i = lanes; i < matrix->digests.count; i++)
        matrix->do_units_disagree |= matrix->digests.found[i] != matrix->digests.found[i % lanes];
    expect(matrix, setup->rounds, expected);
    return products_check(instruction->format, instruction->depth, matrix->found_tiles, sums_of(instruction),
                          error) &&
           digests_check(&matrix->digests, expected, lanes, launches, error);
}

static bool set_up(Rig *rig, Matrix *matrix, Error *error) {
    Operands *operands = rig_pageable(rig, sizeof *operands);
    products_draw(matrix->instruction->format, operands);
    matrix->found_tiles = rig_pageable(rig, 2 * tile_bytes_of(matrix->instruction));
    return rig_buffer(rig, sizeof *operands, &matrix->operands, error) &&
           rig_write(rig, matrix->operands, sizeof *operands, operands, error) &&
           rig_buffer(rig, 2 * tile_bytes_of(matrix->instruction), &matrix->tiles, error) &&
           digests_create(rig, 2 * rig->device->compute_units * MOST_ITEMS_A_UNIT,
                          /* with the groups' words */ &matrix->digests, error);
}

static bool measure(const Harness *harness, Matrix *matrix, Result *result, Error *error) {
    bool is_wgmma = matrix->instruction->family == FAMILY_WGMMA;
    AUTO_FREE char *options = instruction_options(matrix->instruction);
    Experiment experiment = {
        .source = {.file = "matrix.cl", .options = options, .needs_sm_90a = is_wgmma},
        .kernel = "matrix",
        .space = is_wgmma ? WGMMA_SPACE : SPACE,
        .launch_s = LAUNCH_S,
        .rest_share = REST_SHARE,
        .state = matrix,
        .lay_out = lay_out,
        .bind = bind,
        .reset = reset,
        .verify = verify,
    };
    return set_up(harness->rig, matrix, error) &&
           experiment_measure(harness, &experiment, result, &matrix->chosen, error);
}

/* A proven kernel whose copies disagree has found a fault, on whichever model. One wrong answer from all of
 * them is a fault only on the architecture where the right one has been seen. */
static bool blames_device(const Device *device, const Matrix *matrix, const Error *error) {
    if (error->kind == ERROR_BUILD || !instruction_is_proven(matrix->instruction))
        return false;
    return error->kind != ERROR_WRONG || matrix->do_units_disagree ||
           text_equal(device->matrix_units.text, PROVEN_ARCHITECTURE);
}

/* On the fastest instruction that works. */
static bool measure_format(const Harness *harness, Format format, Matrix *matrix, Result *result,
                           Error *error) {
    const Device *device = harness->rig->device;
    AUTO(Buffer) refusals = {0};
    unsigned fallbacks = 0;
    for (const Instruction *instruction = MATRIX_INSTRUCTIONS; instruction->name; instruction++) {
        *matrix = (Matrix){.instruction = instruction};
        if (!instruction_fits(instruction, device->matrix_units.text, format))
            continue;
        if (!instruction_is_proven(instruction))
            progress_stage(STAGE_TRYING);
        if (measure(harness, matrix, result, error)) {
            result->instruction = label_format("%s", instruction->name);
            result->fallbacks = fallbacks;
            if (fallbacks)
                result_add_warning(result, "This is a slower instruction than the device has. %s",
                                   refusals.data);
            return true;
        }
        if (error->kind == ERROR_UNAVAILABLE || blames_device(device, matrix, error))
            return fail_within(error, "%s", instruction->name);
        buffer_format(&refusals, "%s%s: %.300s", fallbacks++ ? "; " : "", instruction->name, error->message);
    }
    if (fallbacks == 0)
        return *device->matrix_units.text
                   ? fail_as(error, ERROR_UNSUPPORTED, "no matrix instruction for this type is known on %s",
                             device->matrix_units.text)
                   : fail_as(error, ERROR_UNSUPPORTED,
                             "the device has no matrix units that OpenCL is known to reach");
    return fail_as(error, ERROR_UNVERIFIED, "no kernel works here, which need not be the device's fault: %s",
                   refusals.data);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Matrix matrix;
    return measure_format(harness, *(const Format *)results->benchmark->variant, &matrix, &results->of[0],
                          error);
}

bool matrix_make_launch(const Harness *harness, double launch_s, Result *result, KnownLaunch *known,
                        Error *error) {
    Matrix matrix;
    if (!measure_format(harness, FORMAT_FP16, &matrix, result, error))
        return false;
    double round_work = matrix.chosen.work / matrix.chosen.rounds;
    uint32_t rounds = (uint32_t)fmin(ceil(launch_s * result->value / round_work), INT32_MAX);
    *known =
        (KnownLaunch){matrix.chosen.launch, rounds * round_work, matrix.digests,
                      rig_pageable(harness->rig, MOST_LANES * sizeof(uint32_t)), matrix.instruction->lanes};
    expect(&matrix, rounds, known->expected);
    return bind_all(&matrix, &known->launch, NULL, rounds, error);
}

#define MATRIX(name, format, unit, what)                                                                     \
    {                                                                                                        \
        run, &(const Format){format}, EFFORT_BRIEF, .is_slow_to_build = true, .metrics = {                   \
            {"matrix." name, 1, AREA_MATRIX, unit, HIGHER_IS_BETTER,                                         \
             "Dense products of " what " on the matrix units, in short bursts."}                             \
        }                                                                                                    \
    }

const Benchmark MATRIX_BENCHMARKS[] = {
    MATRIX("fp16", FORMAT_FP16, "GFLOP/s", "16-bit floats"),
    MATRIX("bf16", FORMAT_BF16, "GFLOP/s", "bfloat16 values"),
    MATRIX("tf32", FORMAT_TF32, "GFLOP/s", "19-bit floats"),
    MATRIX("fp64", FORMAT_FP64, "GFLOP/s", "64-bit floats"),
    MATRIX("fp8", FORMAT_FP8, "GFLOP/s", "8-bit floats"),
    MATRIX("int8", FORMAT_INT8, "GOP/s", "bytes"),
    {0},
};
