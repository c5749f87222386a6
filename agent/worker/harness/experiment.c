#include "agent/worker/harness/experiment.h"

#include <math.h>

#include "agent/worker/harness/evidence.h"
#include "agent/worker/harness/progress.h"
#include "agent/worker/harness/tuner.h"
#include "agent/worker/harness/tuning_cache.h"
#include "common/os/clock.h"
#include "common/os/log.h"
#include "common/stats.h"
#include "common/text.h"

/* Flat out on random data, a card reaches its power limit within a second, and the reading then follows
 * the power controller. Resting for this share of each burst keeps it under the limit, in pauses too
 * short for its clocks to drop. CPUs and integrated GPUs drop theirs sooner, and get no rest. */
#define REST_SHARE 0.3
#define LONGEST_REST_S 0.01

/* Scaling starts from the least work and grows in steps, so that no launch is long on any device. */
#define MOST_GROWTH 16
#define MOST_SCALING_STEPS 16
#define NEAR_ENOUGH 1.25

#define GLANCE_BURSTS 3

/* One experiment under way. */
typedef struct {
    const Harness *harness;
    const Experiment *experiment;
    const Result *result;
    double tuning_deadline_s, fastest_trial_s;
    bool tuning_cached, tuning_cut_short;
    Setup setup;
} Attempt;

void experiment_spread(Setup *setup, size_t items, double work) {
    size_t local = max_u64(setup->launch.local[0], 1), groups = max_u64(items / local, 1);
    while (groups > 2 && 2 * work * (double)(groups * local) > setup->scale)
        groups = (groups + 1) / 2;
    double round_work = work * (double)(groups * local);
    setup->launch.global[0] = groups * local;
    setup->rounds = (uint32_t)fmin(fmax(round(setup->scale / round_work), 2), INT32_MAX);
    setup->work = round_work * setup->rounds;
}

static char *options_for(const Experiment *experiment, const Shape *shape) {
    AUTO_FREE char *own = shape_options(&experiment->space, shape);
    return text_format("%s%s", own, experiment->source.options ? experiment->source.options : "");
}

bool experiment_prepare(const Harness *harness, const Experiment *experiment, Setup *setup, Error *error) {
    Shape *shape = &setup->shape;
    if (experiment->space.adjust)
        experiment->space.adjust(shape);
    AUTO_FREE char *options = options_for(experiment, shape);
    const KernelSource source = {experiment->source.file, options, experiment->source.text};
    cl_kernel kernel = NULL;
    bool built = programs_kernel(harness->rig, &source, experiment->kernel, &kernel, error);
    if (!built)
        return false;
    progress_heartbeat();
    for (shape->local = launch_local_within(harness->rig, kernel, shape->local);; shape->local /= 2) {
        setup->launch = (Launch){.kernel = kernel, .local = {shape->local, 1, 1}};
        experiment->lay_out(experiment->state, setup);
        if (shape->local == 0 || setup->launch.global[0] % shape->local == 0)
            return experiment->bind(experiment->state, setup, error);
    }
}

static bool burst_and_rest(const Harness *harness, const Launch *launch, size_t launches, Timing *timing,
                           Error *error) {
    if (!launch_burst(harness->rig, launch, launches, timing, error))
        return false;
    if (!harness->rig->device->shares_host_memory)
        clock_sleep(fmin(REST_SHARE * timing->host_s, LONGEST_REST_S));
    return true;
}

/* A sweep's points must all be by one clock, and many are too short to check, so the gauge decides. */
static double glanced_seconds(const Harness *harness, const Timing *timing) {
    return timing_launch_seconds(timing, harness->gauge.events_agree && timing->event_s > 0);
}

/* Changes the scale until a launch takes about `launch_s`. The faster of two launches counts, since the
 * first may include a compilation. */
static bool scale_to_time(const Harness *harness, const Experiment *experiment, Setup *setup, Error *error) {
    if (!experiment_prepare(harness, experiment, setup, error))
        return false;
    for (int step = 0; experiment->launch_s > 0 && !harness_is_smoke(harness) && step < MOST_SCALING_STEPS;
         step++) {
        Timing first, second;
        if (!launch_burst(harness->rig, &setup->launch, 1, &first, error) ||
            !launch_burst(harness->rig, &setup->launch, 1, &second, error))
            return false;
        double factor =
            experiment->launch_s / fmin(glanced_seconds(harness, &first), glanced_seconds(harness, &second));
        double work = setup->work;
        setup->scale = work * fmin(factor, MOST_GROWTH);
        if (!experiment_prepare(harness, experiment, setup, error))
            return false;
        if (setup->work == work || (factor < NEAR_ENOUGH && factor > 1 / NEAR_ENOUGH))
            break;
    }
    return true;
}

static bool run_and_verify(const Harness *harness, const Experiment *experiment, const Setup *setup,
                           Error *error) {
    return experiment->reset(experiment->state, setup, error) &&
           experiment->bind(experiment->state, setup, error) &&
           launch_once(harness->rig, &setup->launch, error) &&
           experiment->verify(experiment->state, setup, 1, error);
}

static bool trial_fit(void *context, Shape *shape) {
    const Attempt *attempt = context;
    const Experiment *experiment = attempt->experiment;
    Setup setup = {.shape = *shape};
    Error error;
    bool doubtful = experiment->space.is_doubtful && experiment->space.is_doubtful(shape);
    bool fits = experiment_prepare(attempt->harness, experiment, &setup, &error) &&
                (!doubtful || run_and_verify(attempt->harness, experiment, &setup, &error));
    if (!fits) {
        AUTO_FREE char *options = shape_options(&experiment->space, shape);
        log_debug("passing over %swith a local size of %zu: %s", options, shape->local, error.message);
    }
    *shape = setup.shape;
    return fits;
}

static bool trial_time(void *context, const Shape *shape, double *seconds, Error *error) {
    Attempt *attempt = context;
    size_t launches = timing_burst_length(attempt->fastest_trial_s, 0, BURST_MOST_LAUNCHES);
    Setup setup = {.shape = *shape, .scale = attempt->setup.scale};
    Timing timing;
    if (!experiment_prepare(attempt->harness, attempt->experiment, &setup, error) ||
        !burst_and_rest(attempt->harness, &setup.launch, launches, &timing, error))
        return false;
    *seconds = timing_believed_seconds(&timing, attempt->harness->gauge.overhead_s);
    attempt->fastest_trial_s = fmin(attempt->fastest_trial_s, *seconds);
    *seconds *= attempt->setup.work / setup.work; /* shapes round the scale differently */
    return true;
}

static bool trial_out_of_time(void *context) {
    return clock_seconds() > ((const Attempt *)context)->tuning_deadline_s;
}

static bool tune(Attempt *attempt, Error *error) {
    const Trials trials = {trial_fit, trial_time, trial_out_of_time, attempt};
    progress_stage(STAGE_TUNING);
    attempt->tuning_deadline_s = clock_seconds() + attempt->harness->tuning_budget_s;
    bool ok = tuner_search(&attempt->experiment->space, &trials, &attempt->setup.shape, error);
    attempt->tuning_cut_short = trial_out_of_time(attempt);
    return ok && scale_to_time(attempt->harness, attempt->experiment, &attempt->setup, error);
}

/* Stands in for tuning in a smoke run, so that the kernel's other branches run too. */
static bool try_far_corner(Attempt *attempt, Error *error) {
    Setup corner = {.shape = space_far_corner(&attempt->experiment->space)};
    return !trial_fit(attempt, &corner.shape) ||
           (experiment_prepare(attempt->harness, attempt->experiment, &corner, error) &&
            run_and_verify(attempt->harness, attempt->experiment, &corner, error));
}

static bool launch_chosen(void *context, size_t launches, Timing *timing, Error *error) {
    const Attempt *attempt = context;
    const Experiment *experiment = attempt->experiment;
    if (experiment->vary)
        experiment->vary(experiment->state);
    if (!experiment->bind(experiment->state, &attempt->setup, error) ||
        !burst_and_rest(attempt->harness, &attempt->setup.launch, launches, timing, error))
        return false;
    progress_sample(attempt->result, attempt->setup.work, glanced_seconds(attempt->harness, timing));
    return true;
}

static bool sample_and_verify(Attempt *attempt, Evidence *evidence, Error *error) {
    const Harness *harness = attempt->harness;
    const Experiment *experiment = attempt->experiment;
    const Sampler sampler = {launch_chosen, attempt, harness->gauge.overhead_s, &harness->profile,
                             BURST_MOST_LAUNCHES};
    progress_stage(STAGE_WARMING_UP);
    if (!sampler_warm_up(&sampler, &evidence->warm_up, error) ||
        !experiment->reset(experiment->state, &attempt->setup, error))
        return false;
    progress_stage(STAGE_SAMPLING);
    if (!sampler_collect(&sampler, &evidence->warm_up, &evidence->samples, error))
        return false;
    progress_stage(STAGE_VERIFYING);
    evidence->work = attempt->setup.work;
    size_t launches = evidence->samples.count * evidence->samples.burst_length;
    return experiment->verify(experiment->state, &attempt->setup, launches, error);
}

static char *cache_path(const Harness *harness, const Experiment *experiment) {
    AUTO_FREE char *text = programs_text(&experiment->source);
    AUTO_FREE char *source =
        text_format("%s\n%s", experiment->source.options ? experiment->source.options : "", text);
    return tuning_cache_path(harness->tuning_folder, &harness->rig->device->info, source, experiment->kernel,
                             experiment->size);
}

static void describe(const Attempt *attempt, const Evidence *evidence, bool is_tuned, Result *result) {
    evidence_add(evidence, result);
    if (!evidence->samples.by_events)
        result_add_note(result, "The driver's event times disagree with the host clock, so the host clock "
                                "was used. It includes the cost of a launch.");
    if (attempt->tuning_cut_short)
        result_add_note(
            result,
            "Tuning ran out of time, so a faster shape may exist; try --retune with a longer --timeout.");
    if (is_tuned) {
        result->tuning = shape_describe(&attempt->experiment->space, &attempt->setup.shape);
        result->tuning.is_cached = attempt->tuning_cached;
    }
}

bool experiment_measure(const Harness *harness, const Experiment *experiment, Result *result, Setup *chosen,
                        Error *error) {
    const Space *space = &experiment->space;
    Attempt attempt = {
        .harness = harness, .experiment = experiment, .result = result, .fastest_trial_s = INFINITY};
    Evidence evidence = {0};
    Shape *shape = &attempt.setup.shape;
    bool is_tuned = space_has_choice(space) && !harness_is_smoke(harness);
    AUTO_FREE char *path = is_tuned && harness->tuning_folder ? cache_path(harness, experiment) : NULL;
    attempt.tuning_cached = path && !harness->retune &&
                            tuning_cache_load(path, space, shape, &attempt.tuning_cut_short) &&
                            trial_fit(&attempt, shape);
    if (!attempt.tuning_cached)
        *shape = space->start;
    /* Scaling takes launches of its own, and leaves none that is cold. */
    bool ok = scale_to_time(harness, experiment, &attempt.setup, error) &&
              (experiment->launch_s > 0 || launch_chosen(&attempt, 1, &evidence.cold, error)) &&
              (!is_tuned || attempt.tuning_cached || tune(&attempt, error)) &&
              sample_and_verify(&attempt, &evidence, error) &&
              (is_tuned || !space_has_choice(space) || try_far_corner(&attempt, error));
    if (ok)
        describe(&attempt, &evidence, is_tuned, result);
    if (ok && path && !attempt.tuning_cached && harness->saves_tuning)
        tuning_cache_save(harness->tuning_folder, path, space, shape, attempt.tuning_cut_short);
    if (chosen)
        *chosen = attempt.setup;
    return ok;
}

bool experiment_glance(const Harness *harness, const Experiment *experiment, Setup *setup, double *seconds,
                       Error *error) {
    double each_s[GLANCE_BURSTS];
    size_t launches = 0, length = 1, bursts = harness_is_smoke(harness) ? 1 : GLANCE_BURSTS;
    if (!scale_to_time(harness, experiment, setup, error) ||
        !experiment->reset(experiment->state, setup, error))
        return false;
    for (size_t i = 0; i < bursts; i++) {
        Timing timing;
        if (!burst_and_rest(harness, &setup->launch, length, &timing, error))
            return false;
        progress_heartbeat();
        launches += length;
        each_s[i] = glanced_seconds(harness, &timing);
        /* A curve needs 1%, so only short launches get a lead. */
        length = each_s[i] < 100 * harness->gauge.overhead_s ? 3 : 1;
    }
    *seconds = stats_median(each_s, bursts);
    return experiment->verify(experiment->state, setup, launches, error);
}
