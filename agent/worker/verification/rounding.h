/* The host's copy of x * x + c, the step of every floating-point kernel. With c between -2 and -1.8 and x
 * from 0.5 to 1, x stays within ±2 for ever and is chaotic, so that one wrong bit anywhere changes the
 * end. The host must therefore round exactly as the device does, and OpenCL leaves that open. */
#pragma once

#include "common/base.h"

typedef enum {
    PRECISION_HALF,
    PRECISION_SINGLE,
    PRECISION_DOUBLE,
} Precision;

typedef enum {
    ROUNDING_FUSED,
    ROUNDING_UNFUSED,
    ROUNDING_THROUGH_SINGLE, /* halves only: computed as floats, then rounded again */
    ROUNDINGS,
} Rounding;

/* A random c that every precision holds exactly. */
float rounding_random_constant(void);

/* What START_OF() in kernels/prelude.cl makes of a random word. */
float rounding_start_of(uint32_t word);

uint32_t rounding_bits_of(float value);

/* To the nearest half, ties to even. For values that do not overflow one. */
double rounding_to_half(double value);

/* Takes each of `count` values through `steps` steps. */
void rounding_iterate(Precision precision, Rounding rounding, double *values, size_t count, double c,
                      uint64_t steps);
