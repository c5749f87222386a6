#include "agent/harness/harness.h"

#include <math.h>
#include <stdlib.h>

#include "agent/harness/evidence.h"
#include "agent/harness/sizing.h"
#include "agent/harness/tally.h"
#include "agent/harness/tuner.h"
#include "agent/harness/tuning_cache.h"
#include "agent/machine.h"
#include "agent/result.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/stats.h"

#define OVERHEAD_LAUNCHES 15

/* Flat out on random data, a card reaches its power limit within a second, and the reading then follows
 * the power controller. Resting for this share of each burst keeps it under the limit, in pauses too
 * short for its clocks to drop. CPUs and integrated GPUs drop theirs sooner, and get no rest. */
#define REST_SHARE 0.3
#define LONGEST_REST_S 0.01

/* One experiment under way. */
typedef struct {
    const Harness *harness;
    const Experiment *experiment;
    double overhead_s, tuning_deadline_s;
    double fastest_trial_s;
    Shape shape;
    Launch launch; /* of `shape` */
} Attempt;

static bool measure_overhead(Rig *rig, double *overhead_s, Error *error) {
    Launch nothing = {.global = 1, .local = 1};
    cl_mem unused = NULL;
    const Argument argument = ARGUMENT(unused);
    double host_s[OVERHEAD_LAUNCHES];
    if (!tally_create(rig, &unused, error) ||
        !rig_kernel(rig, "harness.cl", "", "nothing", &nothing.kernel, error) ||
        !rig_set_arguments(nothing.kernel, &argument, 1, error))
        return false;
    for (size_t i = 0; i < OVERHEAD_LAUNCHES; i++) {
        Timing timing;
        if (!rig_burst(rig, &nothing, 1, &timing, error))
            return false;
        host_s[i] = timing.host_s;
    }
    /* Low, because an overhead that a busy moment inflated would excuse events that are too short. */
    *overhead_s = stats_quantile(host_s, OVERHEAD_LAUNCHES, 0.25);
    return true;
}

/* Builds the shape, lowers its local size to what is allowed, and readies its launch. */
static bool prepare(const Attempt *attempt, Shape *shape, Launch *launch, Error *error) {
    const Experiment *experiment = attempt->experiment;
    Rig *rig = attempt->harness->rig;
    char *options = shape_options(&experiment->space, shape);
    bool built = rig_kernel(rig, experiment->file, options, experiment->kernel, &launch->kernel, error);
    free(options);
    if (!built)
        return false;
    launch->global = experiment->global_size(experiment->state, shape);
    size_t limit = rig_local_limit(rig, launch->kernel);
    while (shape->local > limit || launch->global % shape->local != 0)
        shape->local /= 2;
    launch->local = shape->local;
    return experiment->set_arguments(experiment->state, launch, error);
}

static bool burst_and_rest(const Attempt *attempt, const Launch *launch, size_t launches, Timing *timing,
                           Error *error) {
    Rig *rig = attempt->harness->rig;
    if (!rig_burst(rig, launch, launches, timing, error))
        return false;
    if (!rig_device(rig)->shares_host_memory)
        clock_sleep(fmin(REST_SHARE * timing->host_s, LONGEST_REST_S));
    return true;
}

static bool trial_fit(void *context, Shape *shape) {
    Launch launch;
    Error error;
    bool fits = prepare(context, shape, &launch, &error);
    if (!fits)
        log_debug("passing over a shape: %s", error.message);
    return fits;
}

static bool trial_time(void *context, const Shape *shape, double *seconds, Error *error) {
    Attempt *attempt = context;
    size_t launches = timing_burst_length(attempt->fastest_trial_s, 0);
    Shape fitted = *shape;
    Launch launch;
    Timing timing;
    if (!prepare(attempt, &fitted, &launch, error) ||
        !burst_and_rest(attempt, &launch, launches, &timing, error))
        return false;
    *seconds = timing_believed_seconds(&timing, attempt->overhead_s);
    attempt->fastest_trial_s = fmin(attempt->fastest_trial_s, *seconds);
    return true;
}

static bool trial_out_of_time(void *context) {
    return clock_seconds() > ((const Attempt *)context)->tuning_deadline_s;
}

static bool tune(Attempt *attempt, Evidence *evidence, Error *error) {
    const Trials trials = {trial_fit, trial_time, trial_out_of_time, attempt};
    attempt->harness->report_stage("tuning, once for this device and driver");
    attempt->tuning_deadline_s = clock_seconds() + attempt->harness->tuning_budget_s;
    bool ok = tuner_search(&attempt->experiment->space, &trials, &attempt->shape, error);
    evidence->tuning_cut_short = trial_out_of_time(attempt);
    return ok && prepare(attempt, &attempt->shape, &attempt->launch, error);
}

static bool launch_chosen(void *context, size_t launches, Timing *timing, Error *error) {
    const Attempt *attempt = context;
    const Experiment *experiment = attempt->experiment;
    if (experiment->vary)
        experiment->vary(experiment->state);
    return experiment->set_arguments(experiment->state, &attempt->launch, error) &&
           burst_and_rest(attempt, &attempt->launch, launches, timing, error);
}

static bool sample_and_verify(Attempt *attempt, Evidence *evidence, Error *error) {
    const Experiment *experiment = attempt->experiment;
    const Sampler sampler = {launch_chosen, attempt, attempt->overhead_s, attempt->harness->profile};
    attempt->harness->report_stage("warming up");
    if (!sampler_warm_up(&sampler, &evidence->warm_up, error) || !experiment->reset(experiment->state, error))
        return false;
    attempt->harness->report_stage("sampling");
    if (!sampler_collect(&sampler, &evidence->warm_up, &evidence->samples, error))
        return false;
    attempt->harness->report_stage("verifying");
    size_t launches = evidence->samples.count * evidence->samples.burst_length;
    return experiment->verify(experiment->state, &attempt->launch, launches, error);
}

static char *cache_path(const Harness *harness, const Experiment *experiment) {
    if (!harness->tuning_folder)
        return NULL;
    char *source = rig_source(experiment->file);
    char *path = tuning_cache_path(harness->tuning_folder, rig_device(harness->rig)->description, source,
                                   experiment->kernel, experiment->size);
    free(source);
    return path;
}

bool harness_measure(const Harness *harness, const Experiment *experiment, json_t *result, Error *error) {
    const Space *space = &experiment->space;
    Attempt attempt = {.harness = harness, .experiment = experiment, .fastest_trial_s = INFINITY};
    Evidence evidence = {.work_per_launch = experiment->work_per_launch};
    char *path = cache_path(harness, experiment);
    evidence.tuning_cached = path && !harness->retune &&
                             tuning_cache_load(path, space, &attempt.shape, &evidence.tuning_cut_short) &&
                             trial_fit(&attempt, &attempt.shape);
    if (!evidence.tuning_cached)
        attempt.shape = space->start;
    bool ok = measure_overhead(harness->rig, &attempt.overhead_s, error) &&
              prepare(&attempt, &attempt.shape, &attempt.launch, error) &&
              launch_chosen(&attempt, 1, &evidence.cold, error) &&
              (evidence.tuning_cached || tune(&attempt, &evidence, error)) &&
              sample_and_verify(&attempt, &evidence, error);
    if (ok)
        evidence_add(&evidence, shape_to_json(space, &attempt.shape), result);
    if (ok && path && !evidence.tuning_cached)
        tuning_cache_save(harness->tuning_folder, path, space, &attempt.shape, evidence.tuning_cut_short);
    free(path);
    return ok;
}

bool harness_size_buffers(const Harness *harness, unsigned count, size_t *size_bytes, json_t *result,
                          Error *error) {
    const Device *device = rig_device(harness->rig);
    const Capacity capacity = {
        .is_cpu = device->is_cpu,
        .shares_host_memory = device->shares_host_memory,
        .memory_bytes = device->memory_bytes,
        .max_allocation_bytes = min_u64(device->max_allocation_bytes, SIZE_MAX / 4),
        .host_cache_bytes = machine_cache_bytes(""),
        .host_available_bytes = machine_available_bytes(""),
        .chosen_bytes = harness->chosen_buffer_bytes,
    };
    Sizing sizing;
    if (!sizing_choose(&capacity, count, &sizing, error))
        return false;
    *size_bytes = (size_t)sizing.buffer_bytes;
    json_object_set_new(result, "buffer_bytes", json_integer((json_int_t)sizing.buffer_bytes));
    if (sizing.caveat)
        result_add_note(result, sizing.caveat);
    return true;
}
