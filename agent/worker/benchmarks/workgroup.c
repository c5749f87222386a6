/* Which local size suits which job, in one and two dimensions, and how good the driver's own choice is. */
#include <math.h>
#include <sodium.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/verification/cycle.h"
#include "common/text.h"

#define LARGEST_JOB_BYTES (64 * MIB)
#define BYTES_AN_ITEM 12 /* two words read, one written */
#define SMOKE_LOCALS 2
#define LOCALS 8
#define JOBS 5

/* A smaller gain over the driver's choice is within the noise of a few launches. */
#define WORTHWHILE_GAIN 1.1
#define WORTHWHILE_SAVING_S 5e-6

enum {
    BEST_1D,
    BEST_2D,
    DRIVER_CHOICE
};

/* `y` is 0 in one dimension. A local size of 0 is the driver's choice. */
typedef struct {
    size_t x, y;
} Extent;

/* The whole buffer follows as one more job. Jobs grow slowly enough to foresee a launch that is too long. */
typedef struct {
    Extent jobs[JOBS], locals[LOCALS];
} Grid;

static const Grid GRIDS[] = {
    [BEST_1D] = {{{64, 0}, {1000, 0}, {10007, 0}, {65536, 0}, {1000003, 0}}, /* two are prime */
                 {{0, 0}, {64, 0}, {8, 0}, {32, 0}, {128, 0}, {256, 0}, {512, 0}, {1024, 0}}},
    [BEST_2D] = {{{8, 8}, {31, 33}, {100, 100}, {256, 256}, {1021, 1021}},
                 {{0, 0}, {8, 8}, {16, 16}, {32, 8}, {8, 32}, {64, 4}, {256, 1}, {32, 32}}},
};

typedef struct {
    Rig *rig;
    cl_mem in, out;
    size_t words;
    Cycle cycle;
    Extent job, local;
} Study;

static size_t items_of(Extent extent) {
    return extent.x * max_u64(extent.y, 1);
}

static Label label_of(Extent extent) {
    if (extent.x == 0)
        return label_format("driver");
    return extent.y ? label_format("%zux%zu", extent.x, extent.y) : label_format("%zu", extent.x);
}

static size_t padded(size_t size, size_t local) {
    return local ? (size + local - 1) / local * local : size;
}

static void lay_out(void *state, Setup *setup) {
    const Study *study = state;
    setup->launch = (Launch){setup->launch.kernel,
                             {padded(study->job.x, study->local.x), padded(study->job.y, study->local.y)},
                             {study->local.x, study->local.y}};
    setup->work = BYTES_AN_ITEM * (double)items_of(study->job) / 1e9;
}

static bool bind(void *state, const Setup *setup, Error *error) {
    const Study *study = state;
    const uint32_t width = (uint32_t)study->job.x, height = (uint32_t)max_u64(study->job.y, 1);
    return launch_bind(
        &setup->launch,
        ARGUMENTS(ARGUMENT(study->in), ARGUMENT(study->out), ARGUMENT(width), ARGUMENT(height)), error);
}

static bool reset(void *state, const Setup *setup, Error *error) {
    const Study *study = state;
    (void)setup;
    return rig_zero(study->rig, study->out, items_of(study->job) * sizeof(uint32_t), error);
}

static bool verify(void *state, const Setup *setup, size_t launches, Error *error) {
    const Study *study = state;
    Cycle expected = study->cycle;
    (void)setup;
    for (size_t i = 0; i < CYCLE_WORDS; i++)
        expected.words[i] *= (uint32_t)launches;
    return cycle_check(study->rig, study->out, items_of(study->job) * sizeof(uint32_t), &expected, error);
}

static Experiment experiment_for(Study *study) {
    return (Experiment){.source.file = "workgroup.cl",
                        .kernel = "accumulate",
                        .state = study,
                        .lay_out = lay_out,
                        .bind = bind,
                        .reset = reset,
                        .verify = verify};
}

static Extent whole_buffer(const Study *study, bool is_2d) {
    Extent whole = {study->words, is_2d ? 1 : 0};
    while (is_2d && whole.x > whole.y)
        whole = (Extent){whole.x / 2, whole.y * 2};
    return whole;
}

/* Times the job under each local size that is allowed and will not take too long. `item_s` holds each one's
 * time for an item in the job before, and gets this job's; infinity marks one that is left out. */
static bool try_locals(const Harness *harness, Study *study, const Extent *locals, double *item_s,
                       Error *error) {
    const Experiment experiment = experiment_for(study);
    const size_t *most = study->rig->device->max_item_sizes;
    double items = (double)items_of(study->job);
    size_t group_limit = 0;
    for (size_t i = 0; i < LOCALS; i++) {
        Setup setup = {0};
        study->local = locals[i];
        if (i > 0 &&
            (items_of(locals[i]) > group_limit || locals[i].x > most[0] || locals[i].y > most[1] ||
             item_s[i] * items > LONGEST_LAUNCH_S || (harness_is_smoke(harness) && i >= SMOKE_LOCALS))) {
            item_s[i] = INFINITY;
            continue;
        }
        if (!experiment_glance(harness, &experiment, &setup, &item_s[i], error))
            return fail_within(error, "job %s, local size %s", label_of(study->job).text,
                               label_of(locals[i]).text);
        item_s[i] /= items;
        group_limit = launch_group_limit(study->rig, setup.launch.kernel);
    }
    return true;
}

/* Gives the fastest local size, and adds the job's bars and its advice. */
static Extent advise(Extent job, const Extent *locals, const double *item_s, Result *result, Buffer *words) {
    size_t best = 0;
    for (size_t i = 0; i < LOCALS; i++) {
        best = item_s[i] < item_s[best] ? i : best;
        if (isfinite(item_s[i]))
            result_add_point(result, label_of(job).text, label_of(locals[i]).text, 0,
                             item_s[i] * (double)items_of(job) * 1e6);
    }
    double saving_s = (item_s[0] - item_s[best]) * (double)items_of(job);
    size_t advised =
        item_s[0] >= WORTHWHILE_GAIN * item_s[best] && saving_s >= WORTHWHILE_SAVING_S ? best : 0;
    Extent local = locals[advised];
    bool is_padded = padded(job.x, local.x) != job.x || padded(job.y, local.y) != job.y;
    list_add(&result->advice,
             (Advice){label_of(job), label_of(local), is_padded, item_s[0] / item_s[advised]});
    if (advised)
        buffer_append_text(words,
                           label_format("%s for %s items, %s%s (%.1f times as fast)", words->size ? ";" : "",
                                        label_of(job).text, label_of(local).text,
                                        is_padded ? " with padding" : "", item_s[0] / item_s[advised])
                               .text);
    return locals[best];
}

static bool measure_best(const Harness *harness, Study *study, const Grid *grid, Result *result,
                         Error *error) {
    result_add_curve(result, (Curve){CURVE_BARS,
                                     {"Kernel time by local size, for each job"},
                                     {"local size", "", false},
                                     {"time", "us", true}});
    double item_s[LOCALS] = {0};
    AUTO(Buffer) words = {0};
    bool ok = true;
    progress_stage(STAGE_SWEEPING);
    for (size_t i = 0; ok && i <= JOBS; i++) {
        study->job = i < JOBS ? grid->jobs[i] : whole_buffer(study, grid->jobs[0].y > 0);
        if (i < JOBS && items_of(study->job) >= study->words)
            continue;
        if ((ok = try_locals(harness, study, grid->locals, item_s, error)))
            study->local = advise(study->job, grid->locals, item_s, result, &words);
    }
    if (words.size)
        result_add_note(result, "Local sizes that clearly beat the driver's choice:%s.", words.data);
    else
        result_add_note(result, "No local size clearly beats the driver's choice, for any job tried.");
    const Experiment experiment = experiment_for(study);
    return ok && experiment_measure(harness, &experiment, result, NULL, error);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Study study = {.rig = harness->rig};
    const Experiment experiment = experiment_for(&study);
    const uint32_t seed = randombytes_random();
    size_t size_bytes = LARGEST_JOB_BYTES;
    cycle_from_seed(seed, &study.cycle);
    if (!harness_fit_buffers(harness, 3, 0, &size_bytes, error) ||
        !rig_buffer(study.rig, size_bytes, &study.in, error) ||
        !rig_buffer(study.rig, size_bytes, &study.out, error) ||
        !cycle_fill(study.rig, study.in, size_bytes, seed, error))
        return false;
    study.words = size_bytes / sizeof(uint32_t);
    for (size_t i = BEST_1D; i <= DRIVER_CHOICE; i++)
        results->of[i].buffer_bytes = size_bytes;
    for (size_t i = BEST_1D; i <= BEST_2D; i++)
        if (results->wanted[i] && !measure_best(harness, &study, &GRIDS[i], &results->of[i], error))
            result_fail(&results->of[i], error);
    study.job = whole_buffer(&study, false);
    study.local = (Extent){0};
    return !results->wanted[DRIVER_CHOICE] ||
           experiment_measure(harness, &experiment, &results->of[DRIVER_CHOICE], NULL, error);
}

const Benchmark WORKGROUP_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF,
     .metrics = {{"workgroup.best_1d", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "a += b on 2^24 words, one a work-item, with the best local size."},
                 {"workgroup.best_2d", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "The same as a square, with the best local size in two dimensions."},
                 {"workgroup.driver_choice", 1, AREA_MEMORY, "GB/s", HIGHER_IS_BETTER,
                  "The same in one dimension, with the local size left to the driver."}}},
    {0},
};
