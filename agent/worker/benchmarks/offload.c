/* From which size, and from how much arithmetic, is a job worth handing to the device? */
#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/benchmarks/vector_add.h"
#include "agent/worker/curves/sweep.h"
#include "common/text.h"

#define SIZE_GROWTH 4
#define MOST_POINTS 13

/* A sweep ends where the host's loop would take long, or once the device is this far ahead. */
#define MOST_STEPS_IN_ALL (1 << 24)
#define SMOKE_STEPS_IN_ALL 1024
#define DECISIVE_SPEEDUP 3

#define SPEEDUP_ELEMENTS 16384
#define SPEEDUP_STEPS 256

/* A race reports the time that the device needs for each of these that the host needs. */
#define RACE_UNIT_S 0.001

enum {
    LARGE,
    SMALL,
    SPEEDUP
};

static const uint32_t STEPS[] = {4, 16, 64, 256, 1024};
static const char *const OFFLOAD_PHASE_NAMES[] = {"allocation", "upload", "kernel", "read-back"};
static const CurveAxis ELEMENTS_AXIS = {"elements", "", true};

typedef struct {
    size_t count;
    double elements[MOST_POINTS], device_s[MOST_POINTS], host_s[MOST_POINTS], phases_s[MOST_POINTS][PHASES];
} Sweep;

static bool sweep_sizes(const Harness *harness, VectorAdd *job, uint32_t steps, Sweep *sweep, Error *error) {
    const Operation on_device = vector_add_on_device(job), on_host = vector_add_on_host(job);
    size_t most_steps = harness_is_smoke(harness) ? SMOKE_STEPS_IN_ALL : MOST_STEPS_IN_ALL;
    progress_stage(STAGE_SWEEPING);
    *sweep = (Sweep){0};
    job->steps = steps;
    for (job->elements = 1; job->elements <= job->most_elements && job->elements * steps <= most_steps;
         job->elements *= SIZE_GROWTH) {
        size_t i = sweep->count++;
        sweep->elements[i] = (double)job->elements;
        if (!operation_glance(harness, &on_host, &sweep->host_s[i], error) ||
            !operation_glance(harness, &on_device, &sweep->device_s[i], error))
            return false;
        for (size_t phase = 0; phase < PHASES; phase++)
            sweep->phases_s[i][phase] = job->fastest_s[phase];
        if (steps > 0 && sweep->host_s[i] > DECISIVE_SPEEDUP * sweep->device_s[i])
            break;
    }
    return sweep->count > 0 || fail(error, "no size of job fits");
}

/* The size from which the device wins, or 0 if it never did. */
static double break_even(const Sweep *sweep) {
    size_t from = sweep_crossing(sweep->device_s, sweep->host_s, sweep->count);
    return from < sweep->count ? sweep->elements[from] : 0;
}

static void explain_vector_add(const VectorAdd *job, const Sweep *sweep, Result *result) {
    result_add_curve(result,
                     (Curve){CURVE_LINE, {"Vector add by size"}, ELEMENTS_AXIS, {"time", "us", true}});
    size_t last = sweep->count - 1;
    const double *phases_s = sweep->phases_s[last];
    for (size_t i = 0; i < sweep->count; i++) {
        result_add_point(result, "host loop", NULL, sweep->elements[i], sweep->host_s[i] * 1e6);
        result_add_point(result, "device", NULL, sweep->elements[i], sweep->device_s[i] * 1e6);
        for (size_t phase = 0; phase < PHASES; phase++)
            result_add_point(result, OFFLOAD_PHASE_NAMES[phase], NULL, sweep->elements[i],
                             sweep->phases_s[i][phase] * 1e6);
    }
    result_add_fact(result, "set_up_ms", (job->rig->opening_s + job->build_s) * 1e3);
    result_add_fact(result, "break_even_elements", break_even(sweep));
    result_add_note(
        result,
        "Adding %.0f elements takes %s in a host loop and %s on the device: allocation %s, upload %s, kernel "
        "%s, read-back %s. "
        "Set-up costs %s more, once. %s",
        sweep->elements[last], label_seconds(sweep->host_s[last]).text,
        label_seconds(sweep->device_s[last]).text, label_seconds(phases_s[PHASE_ALLOCATE]).text,
        label_seconds(phases_s[PHASE_UPLOAD]).text, label_seconds(phases_s[PHASE_KERNEL]).text,
        label_seconds(phases_s[PHASE_READ]).text, label_seconds(job->rig->opening_s + job->build_s).text,
        break_even(sweep) > 0 ? label_format("The device wins from %.0f elements.", break_even(sweep)).text
                              : "The device wins at no size.");
}

static bool measure_large(const Harness *harness, VectorAdd *job, Result *result, Error *error) {
    Operation operation = vector_add_on_device(job);
    Sweep sweep;
    double seconds = 0;
    if (!sweep_sizes(harness, job, 0, &sweep, error))
        return false;
    explain_vector_add(job, &sweep, result);
    job->elements = job->most_elements;
    job->leaves_waiting = true;
    bool ok = operation_glance(harness, &operation, &seconds, error);
    job->leaves_waiting = false;
    result_add_fact(result, "blocking_read_us", job->fastest_s[PHASE_READ] * 1e6);
    result_add_note(result,
                    "Without a wait after each step, the blocking read seems to take %s, since it includes "
                    "whatever is still queued.",
                    label_seconds(job->fastest_s[PHASE_READ]).text);
    result->buffer_bytes = job->elements * sizeof(float);
    operation.work = 3 * (double)(job->elements * sizeof(float)) / 1e9;
    Harness brief = *harness;
    brief.profile = profile_sparing(&harness->profile);
    return ok && operation_measure(&brief, &operation, result, error);
}

static bool measure_small(const Harness *harness, VectorAdd *job, Result *result, Error *error) {
    Operation operation = vector_add_on_device(job);
    operation.work = 1e-6;
    job->elements = 1;
    job->steps = 0;
    return operation_measure(harness, &operation, result, error);
}

static bool sweep_intensities(const Harness *harness, VectorAdd *job, Result *result, Error *error) {
    result_add_curve(
        result, (Curve){CURVE_LINE, {"Device against host loop"}, ELEMENTS_AXIS, {"speed-up", "x", true}});
    AUTO(Buffer) words = {0};
    bool ok = true;
    for (size_t level = 0; level < COUNT_OF(STEPS); level++) {
        Sweep sweep;
        if (!(ok = sweep_sizes(harness, job, STEPS[level], &sweep, error)))
            break;
        for (size_t i = 0; i < sweep.count; i++)
            result_add_point(result, label_format("%u multiply-adds", STEPS[level]).text, NULL,
                             sweep.elements[i], sweep.host_s[i] / sweep.device_s[i]);
        result_add_fact(result, label_format("break_even_elements_%u_steps", STEPS[level]).text,
                        break_even(&sweep));
        Label verdict = break_even(&sweep) > 0
                            ? label_format("from %.0f elements", break_even(&sweep))
                            : label_format("at no size up to %.0f", sweep.elements[sweep.count - 1]);
        buffer_append_text(&words,
                           label_format("%s with %u, %s", level ? ";" : "", STEPS[level], verdict.text).text);
    }
    if (ok)
        result_add_note(result, "By multiply-adds on each element, and set-up aside, the device wins:%s.",
                        words.data);
    return ok;
}

/* Both sides in every run, so that the interval covers the noise of both. */
static bool race(void *state, double *seconds, Error *error) {
    double host_s = 0;
    bool ok = vector_add_on_host(state).run(state, &host_s, error) &&
              vector_add_on_device(state).run(state, seconds, error);
    *seconds *= RACE_UNIT_S / host_s;
    return ok;
}

static bool measure_speedup(const Harness *harness, VectorAdd *job, Result *result, Error *error) {
    Operation operation = vector_add_on_device(job);
    if (!sweep_intensities(harness, job, result, error))
        return false;
    operation.run = race;
    operation.work = RACE_UNIT_S;
    job->elements = harness_is_smoke(harness) ? SMOKE_STEPS_IN_ALL / SPEEDUP_STEPS : SPEEDUP_ELEMENTS;
    job->steps = SPEEDUP_STEPS;
    return operation_measure(harness, &operation, result, error);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    static bool (*const MEASURES[])(const Harness *, VectorAdd *, Result *, Error *) = {
        [LARGE] = measure_large, [SMALL] = measure_small, [SPEEDUP] = measure_speedup};
    VectorAdd job;
    if (!vector_add_set_up(harness, &job, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(MEASURES); i++)
        if (results->wanted[i] && !MEASURES[i](harness, &job, &results->of[i], error))
            result_fail(&results->of[i], error);
    return true;
}

const Benchmark OFFLOAD_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF,
     .metrics = {{"offload.large", 1, AREA_HOST, "GB/s", HIGHER_IS_BETTER,
                  "Adding two vectors of 2^24 floats, from allocation to read-back; 12 bytes an element."},
                 {"offload.small", 1, AREA_HOST, "us", LOWER_IS_BETTER,
                  "The same for one element: the least that handing a job over costs."},
                 {"offload.speedup", 1, AREA_OTHER, "x", HIGHER_IS_BETTER,
                  "The device against one host thread, on 16,384 elements with 256 multiply-adds each."}}},
    {0},
};
