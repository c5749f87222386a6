#include "agent/worker/benchmarks/streaming.h"

#include <math.h>
#include <sodium.h>

#include "agent/worker/verification/tally.h"

static const char *const PATTERNS[] = {"interleaved", "blocked", "strided"};

#define AXIS_LOCAL (AXIS_ITEMS + 1)

static const Space GPU_SPACE = {
    .axes = {[AXIS_PATTERN] = {"pattern", 3, {INTERLEAVED, BLOCKED, STRIDED}, PATTERNS},
             {"width", 5, {1, 2, 4, 8, 16}, NULL},
             {"items", 5, {1, 2, 4, 8, 16}, NULL}},
    .first_axis = AXIS_PATTERN, /* an early tie on the first axis could block a better width */
    .locals = {"local", 5, {64, 128, 256, 512, 1024}, NULL},
    .cross_locals = true,
    .smooth_axes = 1 << AXIS_WIDTH | 1 << AXIS_ITEMS | 1 << AXIS_LOCAL,
    .challengers = {{{0, INTERLEAVED, 4, 2}, 256}}, /* a fair guess for any GPU */
    .challenger_count = 1,
};

/* A CPU's timings are too noisy to climb one axis at a time, which ends in a different place each time. So
 * whole shapes race: some CPUs like a few streams far apart, and others one long one. */
static const Shape CPU_SHAPES[] = {{{0, BLOCKED, 16, 4}, 128},
                                   {{0, BLOCKED, 16, 16}, 128},
                                   {{0, BLOCKED, 16, 256}, 128},
                                   {{0, INTERLEAVED, 16, 4}, 128},
                                   {{0, STRIDED, 16, 4}, 128}};

static const Space CPU_SPACE = {
    .axes = {[AXIS_PATTERN] = {"pattern", 3, {INTERLEAVED, BLOCKED, STRIDED}, PATTERNS},
             {"width", 3, {4, 8, 16}, NULL},
             {"items", 5, {1, 4, 8, 16, 256}, NULL}},
    .locals = {"local", 3, {16, 128, 1024}, NULL},
    .start = {{0, BLOCKED, 16, 16}, 128},
    .has_only_challengers = true,
};

Space streaming_space(const Device *device, Axis own, Shape gpu_start) {
    Space space = device->is_cpu ? CPU_SPACE : GPU_SPACE;
    space.axes[AXIS_OWN] = own;
    if (!device->is_cpu)
        space.start = gpu_start;
    for (size_t i = 0; device->is_cpu && i < own.count * COUNT_OF(CPU_SHAPES); i++) {
        space.challengers[i] = CPU_SHAPES[i % COUNT_OF(CPU_SHAPES)];
        space.challengers[space.challenger_count++].values[AXIS_OWN] = own.values[i / COUNT_OF(CPU_SHAPES)];
    }
    return space;
}

void streaming_cover(Setup *setup, size_t size_bytes) {
    const int *values = setup->shape.values;
    setup->launch.global[0] =
        size_bytes / sizeof(uint32_t) / (size_t)values[AXIS_WIDTH] / (size_t)values[AXIS_ITEMS];
}

void streaming_cover_part(Setup *setup, double wanted_bytes, size_t size_bytes) {
    size_t *global = setup->launch.global, local = setup->shape.local;
    streaming_cover(setup, size_bytes);
    double groups = (double)global[0] / (double)local * fmin(wanted_bytes / (double)size_bytes, 1);
    global[0] = min_u64(max_u64((size_t)groups, 2) * local, global[0]);
}

uint64_t streaming_words(const Setup *setup) {
    return setup->launch.global[0] * (uint64_t)setup->shape.values[AXIS_WIDTH] *
           (uint64_t)setup->shape.values[AXIS_ITEMS];
}

bool stream_create(const Harness *harness, Stream *stream, Result *result, Error *error) {
    const uint32_t seed = randombytes_random();
    stream->rig = harness->rig;
    cycle_from_seed(seed, &stream->cycle);
    return harness_size_buffers(harness, 1, &stream->size_bytes, result, error) &&
           rig_buffer(stream->rig, stream->size_bytes, &stream->data, error) &&
           cycle_fill(stream->rig, stream->data, stream->size_bytes, seed, error) &&
           tally_create(stream->rig, &stream->tally, error);
}

void stream_lay_out(void *state, Setup *setup) {
    const Stream *stream = state;
    streaming_cover(setup, stream->size_bytes);
    setup->work = (double)stream->size_bytes / 1e9;
}

bool stream_reset(void *state, const Setup *setup, Error *error) {
    const Stream *stream = state;
    (void)setup;
    return tally_clear(stream->rig, stream->tally, error);
}
