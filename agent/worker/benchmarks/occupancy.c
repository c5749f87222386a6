/* Throughput over independent chains and work-items in flight: either can hide an instruction's latency. */
#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/chains.h"
#include "agent/worker/curves/sweep.h"
#include "common/stats.h"

#define BODY 512
#define LARGEST_GROUP 128 /* small, so that groups spread evenly over the compute units */
#define POINT_S 0.0005
#define SATURATED_SHARE 0.9

enum {
    DEPENDENT,
    INDEPENDENT,
    SATURATION
};

static const Arithmetic FLOATS = {"float", true, 32};
static const int CHAIN_COUNTS[] = {1, 2, 4, 8};
static const double ITEMS[] = {32, 64, 128, 256, 512, 1024, 2048, 4096}; /* for each compute unit */

#define ROWS COUNT_OF(CHAIN_COUNTS)
#define COLUMNS COUNT_OF(ITEMS)
#define FEW_ITEMS 128
#define MANY_ITEMS 4096

static const Space SPACE = {
    .axes =
        {{.name = "op"}, {.name = "width"}, {.name = "chains"}, {.name = "body"}, {.name = "items_per_unit"}},
    .launch_axes = 1,
};

static Shape shape_of(int chains, int items) {
    return (Shape){{OP_PLAIN, 1, chains, BODY, items}, min_u64((size_t)items, LARGEST_GROUP)};
}

/* Gives each row's knee, and its highest rate. */
static bool sweep(const Harness *harness, Experiment experiment, Result *result, double *knees, double *peaks,
                  Error *error) {
    result_add_curve(result, (Curve){CURVE_LINE,
                                     {"Throughput by work-items in flight"},
                                     {"work-items for each compute unit", "", true},
                                     {"throughput", "GFLOP/s", false}});
    size_t columns = harness_is_smoke(harness) ? 1 : COLUMNS;
    experiment.launch_s = POINT_S;
    for (size_t row = 0; row < ROWS; row++) {
        double rates[COLUMNS];
        Setup setup = {0};
        for (size_t column = 0; column < columns; column++) {
            double seconds = 0;
            setup.shape = shape_of(CHAIN_COUNTS[row], (int)ITEMS[column]);
            if (!experiment_glance(harness, &experiment, &setup, &seconds, error))
                return false;
            rates[column] = setup.work / seconds;

            result_add_point(result, label_format("%d chain%s", CHAIN_COUNTS[row], row ? "s" : "").text, NULL,
                             ITEMS[column], rates[column]);
        }
        peaks[row] = stats_quantile(rates, columns, 1);
        knees[row] = sweep_knee(ITEMS, rates, columns, SATURATED_SHARE);
    }
    return true;
}

static bool measure_saturation(const Harness *harness, const Experiment *experiment, Result *result,
                               Error *error) {
    double knees[ROWS] = {0}, peaks[ROWS] = {0};
    progress_stage(STAGE_SWEEPING);
    if (!sweep(harness, *experiment, result, knees, peaks, error))
        return false;
    result_set_value(result, knees[0]);
    for (size_t row = 0; row < ROWS; row++)
        result_add_fact(result, label_format("saturation_items_%d_chains", CHAIN_COUNTS[row]).text,
                        knees[row]);
    result_add_note(result,
                    "With one chain of dependent instructions, more work-items stop helping at about %.0f "
                    "for each compute unit, "
                    "where throughput is within a tenth of its %s GFLOP/s. With %d independent chains that "
                    "point is %.0f, of %s GFLOP/s.",
                    knees[0], label_number(peaks[0]).text, CHAIN_COUNTS[ROWS - 1], knees[ROWS - 1],
                    label_number(peaks[ROWS - 1]).text);
    return true;
}

static bool run(const Harness *harness, Results *results, Error *error) {
    const Shape shapes[] = {
        [DEPENDENT] = shape_of(1, MANY_ITEMS), [INDEPENDENT] = shape_of(CHAIN_COUNTS[ROWS - 1], FEW_ITEMS)};
    Chains chains;
    Experiment experiment;
    if (harness->rig->device->is_cpu)
        return fail_as(error, ERROR_UNSUPPORTED,
                       "a CPU core runs one work-item at a time, so it has no occupancy");
    if (!chains_set_up(harness->rig, &FLOATS, MANY_ITEMS, &chains, &experiment, error))
        return false;
    experiment.space = SPACE;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        experiment.space.start = shapes[i];
        if (results->wanted[i] && !experiment_measure(harness, &experiment, &results->of[i], NULL, error))
            result_fail(&results->of[i], error);
    }
    return !results->wanted[SATURATION] ||
           measure_saturation(harness, &experiment, &results->of[SATURATION], error);
}

const Benchmark OCCUPANCY_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF, .is_slow_to_build = true,
     .metrics = {{"occupancy.dependent", 1, AREA_COMPUTE, "GFLOP/s", HIGHER_IS_BETTER,
                  "One chain of dependent multiply-adds, in 4,096 work-items for each compute unit."},
                 {"occupancy.independent", 1, AREA_COMPUTE, "GFLOP/s", HIGHER_IS_BETTER,
                  "Eight independent chains, in only 128 work-items for each compute unit."},
                 {"occupancy.saturation", 1, AREA_OTHER, "items", LOWER_IS_BETTER,
                  "Work-items for each compute unit at which one chain reaches 90% of its best."}}},
    {0},
};
