/* One kernel from next to no arithmetic a byte to a great deal: where memory stops being the limit. */
#include <math.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/streaming.h"
#include "agent/worker/verification/rounding.h"
#include "agent/worker/verification/witness.h"

#define MOST_STEPS 2048
#define SMOKE_MOST_STEPS 4
#define ROUND_STEPS 32
#define FLOPS_A_BYTE_A_STEP 0.5
#define FIRST_OWN_ARGUMENT 4

/* Each end's shape is tried up to this factor past the ridge. */
#define BOTH_SHAPES_FACTOR 2

enum {
    BANDWIDTH,
    PEAK,
    RIDGE
};

typedef struct {
    Stream stream; /* first, for its callbacks */
    float c;
    uint32_t steps, rounds;
    Label options;
} Roofline;

/* A short loop of unknown length costs more than its arithmetic, so few steps are compiled in. All larger
 * numbers share one program. */
static void set_steps(Roofline *roofline, uint32_t steps) {
    const uint32_t compiled = (uint32_t)min_u64(steps, ROUND_STEPS);
    roofline->steps = steps;
    roofline->rounds = steps / compiled;
    roofline->options = label_format("-DSTEPS=%u -DLOOPS=%d", compiled, compiled == ROUND_STEPS);
}

/* The work is in GFLOP. */
static void lay_out_part(void *state, Setup *setup) {
    const Roofline *roofline = state;
    double intensity = FLOPS_A_BYTE_A_STEP * roofline->steps;
    streaming_cover_part(setup, setup->scale * 1e9 / intensity, roofline->stream.size_bytes);
    setup->work = (double)streaming_words(setup) * sizeof(uint32_t) * intensity / 1e9;
}

static bool bind(void *state, const Setup *setup, Error *error) {
    const Roofline *roofline = state;
    return witness_bind(&setup->launch, roofline->stream.data, roofline->stream.tally, error) &&
           launch_bind_from(&setup->launch, FIRST_OWN_ARGUMENT,
                            ARGUMENTS(ARGUMENT(roofline->c), ARGUMENT(roofline->rounds)), error);
}

static uint32_t expected_sum(const Roofline *roofline, const Setup *setup, Rounding rounding) {
    double x[CYCLE_WORDS];
    Cycle ends;
    for (size_t i = 0; i < CYCLE_WORDS; i++)
        x[i] = rounding_start_of(roofline->stream.cycle.words[i]);
    rounding_iterate(PRECISION_SINGLE, rounding, x, CYCLE_WORDS, roofline->c, roofline->steps);
    for (size_t i = 0; i < CYCLE_WORDS; i++)
        ends.words[i] = rounding_bits_of((float)x[i]);
    return cycle_sum(&ends, streaming_words(setup));
}

static bool verify(void *state, const Setup *setup, size_t launches, Error *error) {
    const Roofline *roofline = state;
    uint32_t sum = 0;
    return witness_audit(roofline->stream.rig, &setup->launch, roofline->stream.tally, launches, &sum,
                         error) &&
           (sum == expected_sum(roofline, setup, ROUNDING_FUSED) ||
            witness_check_sum(sum, expected_sum(roofline, setup, ROUNDING_UNFUSED), error));
}

/* All of a work-item's vectors must fit in registers. */
static Space space_for(const Device *device) {
    static const char *const OPS[] = {"plain", "fma"};
    Space space = streaming_space(device, (Axis){"op", 2, {0, 1}, OPS}, (Shape){{0, BLOCKED, 2, 4}, 256});
    space.axes[AXIS_WIDTH] =
        device->is_cpu ? (Axis){"width", 1, {16}, NULL} : (Axis){"width", 2, {2, 4}, NULL};
    space.axes[AXIS_ITEMS] = (Axis){"items", 3, {2, 4, 8}, NULL};
    space.locals.count = 0;
    space.cross_locals = false;
    space.start.values[AXIS_ITEMS] = 4;
    space.challengers[0] = (Shape){{1, INTERLEAVED, 16, 8}, space.start.local};
    space.challengers[1] = (Shape){{0, STRIDED, 16, 4}, space.start.local};
    space.challenger_count = device->is_cpu ? 2 : 0;
    return space;
}

/* A launch gets the whole buffer, unless arithmetic would then take twice as long as reading it: by then
 * the caches no longer matter. */
static bool sweep(const Harness *harness, Experiment experiment, const Setup ends[2], Results *results,
                  Error *error) {
    Roofline *roofline = experiment.state;
    double bandwidth = results->of[BANDWIDTH].value, peak = results->of[PEAK].value, ridge = peak / bandwidth;
    result_add_curve(&results->of[RIDGE], (Curve){CURVE_LINE,
                                                  {"Roofline"},
                                                  {"arithmetic intensity", "FLOP/byte", true},
                                                  {"throughput", "GFLOP/s", true}});
    uint32_t most_steps = roofline->steps;
    experiment.launch_s = 0;
    progress_stage(STAGE_SWEEPING);
    for (set_steps(roofline, 1); roofline->steps <= most_steps; set_steps(roofline, 2 * roofline->steps)) {
        double intensity = FLOPS_A_BYTE_A_STEP * roofline->steps, best = 0;
        const bool tries_bandwidth = intensity < BOTH_SHAPES_FACTOR * ridge;
        const bool tries_peak = ridge < BOTH_SHAPES_FACTOR * intensity;
        for (size_t end = BANDWIDTH; end <= PEAK; end++) {
            Setup setup = {.shape = ends[end].shape,
                           .scale = peak * fmax(2 * ends[BANDWIDTH].work / bandwidth, USUAL_LAUNCH_S)};
            double seconds = INFINITY;
            if ((end == PEAK ? tries_peak : tries_bandwidth) &&
                !experiment_glance(harness, &experiment, &setup, &seconds, error))
                return false;
            best = fmax(best, setup.work / seconds);
        }
        result_add_point(&results->of[RIDGE], "measured", NULL, intensity, best);
        result_add_point(&results->of[RIDGE], "roof", NULL, intensity, fmin(intensity * bandwidth, peak));
    }
    result_set_value(&results->of[RIDGE], ridge);
    result_add_note(&results->of[RIDGE],
                    "A kernel with under %s floating-point operations a byte is limited by memory, at %s "
                    "GB/s; one with more, by arithmetic, at %s GFLOP/s.",
                    label_number(ridge).text, label_number(bandwidth).text, label_number(peak).text);
    return true;
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Roofline roofline = {.c = rounding_random_constant()};
    Setup ends[2];
    set_steps(&roofline, 1);
    if (!stream_create(harness, &roofline.stream, &results->of[BANDWIDTH], error))
        return false;
    Experiment experiment = {
        .source = {.file = "roofline.cl", .options = roofline.options.text},
        .kernel = "roofline",
        .space = space_for(harness->rig->device),
        .size = roofline.stream.size_bytes,
        .state = &roofline,
        .lay_out = stream_lay_out,
        .bind = bind,
        .reset = stream_reset,
        .verify = verify,
    };
    if (!experiment_measure(harness, &experiment, &results->of[BANDWIDTH], &ends[BANDWIDTH], error))
        return false;
    set_steps(&roofline,
              harness_is_smoke(harness) && !harness->only_compiles ? SMOKE_MOST_STEPS : MOST_STEPS);
    experiment.launch_s = USUAL_LAUNCH_S;
    experiment.lay_out = lay_out_part;
    if (!harness->rig->device->is_cpu)
        experiment.space.start.values[AXIS_WIDTH] = 4;
    return experiment_measure(harness, &experiment, &results->of[PEAK], &ends[PEAK], error) &&
           (!results->wanted[RIDGE] || sweep(harness, experiment, ends, results, error));
}

const Benchmark ROOFLINE_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF, .is_slow_to_build = true,
     .metrics = {{"roofline.bandwidth", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "Reading floats with one multiply-add on each."},
                 {"roofline.peak", 1, AREA_COMPUTE, "GFLOP/s", HIGHER_IS_BETTER,
                  "The same kernel with 2,048 multiply-adds on each."},
                 {"roofline.ridge", 1, AREA_OTHER, "FLOP/B", LOWER_IS_BETTER,
                  "The arithmetic for each byte at which those two limits meet."}}},
    {0},
};
