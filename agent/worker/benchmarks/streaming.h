/* What the kernels that stream through a buffer with AT(), in kernels/prelude.cl, have in common. */
#pragma once

#include "agent/worker/harness/experiment.h"
#include "agent/worker/verification/cycle.h"

enum {
    INTERLEAVED,
    BLOCKED,
    STRIDED
};

/* Their spaces start with an axis of their own, and go on with these. */
enum {
    AXIS_OWN,
    AXIS_PATTERN,
    AXIS_WIDTH,
    AXIS_ITEMS
};

/* `own` is the first axis, with one or two values. `gpu_start` is what wins on Hopper. */
Space streaming_space(const Device *device, Axis own, Shape gpu_start);

/* Sets the global size that covers a buffer. */
void streaming_cover(Setup *setup, size_t size_bytes);

/* The same for about `wanted_bytes` of it, in whole groups: at least two, where the buffer has them. */
void streaming_cover_part(Setup *setup, double wanted_bytes, size_t size_bytes);

/* The words that a launch covers. */
uint64_t streaming_words(const Setup *setup);

/* One buffer of cyclic data, beyond the caches, and a tally for kernels that add it up. */
typedef struct {
    Rig *rig;
    size_t size_bytes;
    cl_mem data, tally;
    Cycle cycle;
} Stream;

/* The buffer's size is also put in `result`. */
bool stream_create(const Harness *harness, Stream *stream, Result *result, Error *error);

/* Callbacks for an experiment whose state is a Stream, or starts with one. The work is in GB. */
void stream_lay_out(void *state, Setup *setup);
bool stream_reset(void *state, const Setup *setup, Error *error);
