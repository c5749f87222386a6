/* The experiment of kernels/chains.cl, which the compute and occupancy benchmarks share. */
#pragma once

#include "agent/worker/harness/experiment.h"
#include "agent/worker/verification/digests.h"
#include "agent/worker/verification/rounding.h"

typedef struct {
    const char *type; /* in OpenCL C */
    bool is_float;
    unsigned bits;
} Arithmetic;

/* The axes of its spaces. The last is work-items for each compute unit, and changes only the launch. */
enum {
    CHAINS_OP,
    CHAINS_WIDTH,
    CHAINS_COUNT,
    CHAINS_BODY,
    CHAINS_ITEMS
};
enum {
    OP_PLAIN,
    OP_FMA,
    OP_MAD,
    OP_DOT
};

typedef struct {
    const Arithmetic *arithmetic;
    Digests digests;
    uint32_t seed, constant_word;
    float constant;
    Rounding rounding; /* the one that last fitted */
    char options[96];
} Chains;

/* Fills in all of `experiment` but its space. Its work is in 10^9 operations, two to a multiply-add. */
bool chains_set_up(Rig *rig, const Arithmetic *arithmetic, size_t most_items_a_unit, Chains *chains,
                   Experiment *experiment, Error *error);
