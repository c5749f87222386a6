/* A manifest's sizes: whole numbers, which may end in K, M or G for powers of 1,024, and names, with + - * /
 * and parentheses. */
#pragma once

#include "agent/shared/space.h"
#include "common/error.h"

typedef struct {
    const json_t *sizes; /* the named ones, in lower case; may be NULL */
    const Space *space;  /* whose names, and LOCAL, have the values of `shape`; may be NULL */
    const Shape *shape;
    bool rounds_up; /* a division that leaves a remainder, which is else an error */
} Scope;

/* The result may be zero or negative. */
bool expression_evaluate(const char *text, Scope scope, int64_t *value, Error *error);

/* Reads up to `most` expressions with commas between them; the rest of `values` becomes 0. Every value is at
 * least 1. */
bool expression_evaluate_sizes(const char *text, Scope scope, uint64_t *values, size_t most, Error *error);
