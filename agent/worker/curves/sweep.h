/* Reads the shape of a sweep: values `y` at growing `x`. */
#pragma once

#include "common/base.h"

/* A stretch over which y stays level. */
typedef struct {
    size_t last; /* the index of its last point */
    double y;    /* its median */
} Plateau;

/* Finds the levels of a rising sweep, and returns their number. `plateaus` has room for `count`. */
size_t sweep_plateaus(const double *y, size_t count, Plateau *plateaus);

/* The x at which y first reaches `share` of its highest, between two points if need be. */
double sweep_knee(const double *x, const double *y, size_t count, double share);

/* The index from which `ours` stays below `theirs` to the end, or `count` if there is none. */
size_t sweep_crossing(const double *ours, const double *theirs, size_t count);
