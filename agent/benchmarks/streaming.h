/* What the kernels that stream through a buffer with AT(), in kernels/prelude.cl, have in common. */
#pragma once

#include "agent/harness/experiment.h"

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

/* `own` is the first axis; tuning starts from its value 0. */
Space streaming_space(const Device *device, Axis own);

/* Sets the global size that covers a buffer. */
void streaming_cover(Setup *setup, size_t size_bytes);

/* The same for about `wanted_bytes` of it, in whole groups: at least two, where the buffer has them. */
void streaming_cover_part(Setup *setup, double wanted_bytes, size_t size_bytes);

/* The words that a launch covers. */
uint64_t streaming_words(const Setup *setup);
