/* For kernels whose work-items each add a digest of their work to a word of their own, so that the word
 * shows both what was computed and in how many launches. */
#pragma once

#include "agent/worker/opencl/launch.h"

typedef struct {
    Rig *rig;
    cl_mem buffer;
    uint32_t *found; /* the host's copy, after digests_read */
    size_t count;
} Digests;

/* The rig owns the memory. */
bool digests_create(Rig *rig, size_t most_items, Digests *digests, Error *error);

/* Starts anew, for launches of `items` work-items. */
bool digests_reset(Digests *digests, size_t items, Error *error);
bool digests_read(Digests *digests, Error *error);

/* Work-item i should have added expected[i % period] in each of `launches`. */
bool digests_check(const Digests *digests, const uint32_t *expected, size_t period, size_t launches,
                   Error *error);

/* A launch whose arguments are bound, and whose work-item i adds expected[i % period] each time. After their
 * words, each group has one for the compute unit that ran it. The rig owns the memory. */
typedef struct {
    Launch launch;
    double work;
    Digests digests;
    uint32_t *expected;
    size_t period;
} KnownLaunch;
