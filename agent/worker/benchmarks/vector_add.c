#include "agent/worker/benchmarks/vector_add.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "agent/worker/opencl/batch.h"
#include "agent/worker/verification/rounding.h"
#include "common/os/clock.h"

#define MOST_BYTES (64 * MIB) /* 2^24 elements */
#define LARGEST_GROUP 256
#define SHIFT_STEP 16 /* a cache line */
#define MOST_SHIFT 1024

/* A short loop is repeated up to this much work, so that reading the clock does not count. */
#define LEAST_TIMED_STEPS 16384

static void fill_with_halves_of_starts(float *values, size_t count) {
    Cycle cycle;
    cycle_from_seed(randombytes_random(), &cycle);
    for (size_t i = 0; i < CYCLE_WORDS; i++)
        cycle.words[i] = rounding_bits_of(rounding_start_of(cycle.words[i]) / 2);
    cycle_fill_host(&cycle, values, count * sizeof *values);
}

bool vector_add_set_up(const Harness *harness, VectorAdd *job, Error *error) {
    Rig *rig = harness->rig;
    size_t size_bytes = MOST_BYTES;
    *job = (VectorAdd){.rig = rig, .c = rounding_random_constant()};
    if (!harness_fit_buffers(harness, 3, 3, &size_bytes, error))
        return false;
    job->most_elements = size_bytes / sizeof(float);
    job->a = rig_pageable(rig, size_bytes);
    job->b = rig_pageable(rig, size_bytes + MOST_SHIFT * sizeof(float));
    job->sum = rig_pageable(rig, size_bytes);
    fill_with_halves_of_starts(job->a, job->most_elements);
    fill_with_halves_of_starts(job->b, job->most_elements + MOST_SHIFT);
    double start_s = clock_seconds();
    bool ok = programs_kernel(rig, &(KernelSource){.file = "offload.cl"}, "add", &job->kernel, error);
    job->build_s = clock_seconds() - start_s;
    return ok;
}

/* Drivers allocate lazily. Asking for the buffers on the device keeps that cost out of the upload. */
static bool allocate(VectorAdd *job, cl_mem buffers[3], Error *error) {
    for (size_t i = 0; i < 3; i++)
        if (!rig_buffer(job->rig, job->elements * sizeof(float), &buffers[i], error))
            return false;
    cl_command_queue queue = job->rig->queues[0];
    return cl_ok(clEnqueueMigrateMemObjects(queue, 3, buffers, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                            NULL, NULL),
                 "clEnqueueMigrateMemObjects", error) &&
           cl_ok(clFinish(queue), "clFinish", error);
}

/* The time since `*since_s`, which then moves on. */
static double lap(double *since_s) {
    double before_s = *since_s;
    *since_s = clock_seconds();
    return *since_s - before_s;
}

static bool upload_compute_and_read(VectorAdd *job, const cl_mem buffers[3], double *phases_s,
                                    double *since_s, Error *error) {
    size_t size_bytes = job->elements * sizeof(float);
    size_t local = launch_local_within(job->rig, job->kernel, min_u64(job->elements, LARGEST_GROUP));
    const Launch launch = {job->kernel, .global = {job->elements}, .local = {local}};
    if (!launch_bind(&launch,
                     ARGUMENTS(ARGUMENT(buffers[0]), ARGUMENT(buffers[1]), ARGUMENT(buffers[2]),
                               ARGUMENT(job->c), ARGUMENT(job->steps)),
                     error))
        return false;
    Batch batch;
    double unused_s = 0;
    batch_begin(&batch, job->rig, NULL, error);
    batch_write(&batch, (Route){0}, buffers[0], size_bytes, job->a);
    batch_write(&batch, (Route){0}, buffers[1], size_bytes, job->b + job->shift);
    if (!job->leaves_waiting)
        batch_wait(&batch);
    phases_s[PHASE_UPLOAD] = lap(since_s);
    batch_launch(&batch, (Route){0}, &launch);
    if (!job->leaves_waiting)
        batch_wait(&batch);
    phases_s[PHASE_KERNEL] = lap(since_s);
    batch.ok = batch.ok && rig_read(job->rig, buffers[2], 0, size_bytes, job->sum, error);
    phases_s[PHASE_READ] = lap(since_s);
    return batch_end(&batch, &unused_s);
}

static double total_of(const double *phases_s) {
    return phases_s[PHASE_ALLOCATE] + phases_s[PHASE_UPLOAD] + phases_s[PHASE_KERNEL] + phases_s[PHASE_READ];
}

static bool run_on_device(void *state, double *seconds, Error *error) {
    VectorAdd *job = state;
    size_t mark = job->rig->held_count;
    cl_mem buffers[3] = {0};
    double phases_s[PHASES] = {0}, since_s = clock_seconds();
    job->shift = (job->shift + SHIFT_STEP) % MOST_SHIFT;
    bool ok = allocate(job, buffers, error);
    phases_s[PHASE_ALLOCATE] = lap(&since_s);
    ok = ok && upload_compute_and_read(job, buffers, phases_s, &since_s, error);
    rig_release(job->rig, mark);
    phases_s[PHASE_ALLOCATE] += lap(&since_s);
    *seconds = total_of(phases_s);
    if (*seconds < total_of(job->fastest_s))
        memcpy(job->fastest_s, phases_s, sizeof phases_s);
    return ok;
}

static __attribute__((noinline)) void loop(const float *a, const float *b, float *sum, size_t count, float c,
                                           uint32_t steps) {
    for (size_t i = 0; i < count && steps == 0; i++)
        sum[i] = a[i] + b[i];
    for (size_t i = 0; i < count && steps > 0; i++) {
        float x = a[i] + b[i];
        for (uint32_t k = 0; k < steps; k++)
            x = x * x + c;
        sum[i] = x;
    }
}

static bool run_on_host(void *state, double *seconds, Error *error) {
    const VectorAdd *job = state;
    size_t repeats = 1 + LEAST_TIMED_STEPS / (job->elements * (1 + job->steps));
    double start_s = clock_seconds();
    (void)error;
    for (size_t i = 0; i < repeats; i++)
        loop(job->a, job->b + job->shift, job->sum, job->elements, job->c, job->steps);
    *seconds = (clock_seconds() - start_s) / (double)repeats;
    return true;
}

static bool reset(void *state, Error *error) {
    VectorAdd *job = state;
    (void)error;
    memset(job->sum, 0, job->elements * sizeof(float));
    job->fastest_s[PHASE_ALLOCATE] = INFINITY;
    return true;
}

static bool matches(const VectorAdd *job, Rounding rounding, Error *error) {
    size_t count = min_u64(job->elements, CYCLE_WORDS);
    double x[CYCLE_WORDS];
    Cycle expected = {0};
    for (size_t i = 0; i < count; i++)
        x[i] = job->a[i] + job->b[i + job->shift];
    rounding_iterate(PRECISION_SINGLE, rounding, x, count, job->c, job->steps);
    for (size_t i = 0; i < count; i++)
        expected.words[i] = rounding_bits_of((float)x[i]);
    return cycle_check_host(&expected, job->sum, job->elements * sizeof(float), error);
}

static bool verify(void *state, size_t runs, Error *error) {
    (void)runs;
    return matches(state, ROUNDING_FUSED, error) || matches(state, ROUNDING_UNFUSED, error);
}

Operation vector_add_on_device(VectorAdd *job) {
    return (Operation){0, job, run_on_device, reset, verify};
}

Operation vector_add_on_host(VectorAdd *job) {
    return (Operation){0, job, run_on_host, reset, verify};
}
