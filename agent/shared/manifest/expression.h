/* A manifest's sizes: whole numbers, which may end in K, M or G for powers of 1,024, and tuned names,
 * joined by * and /. */
#pragma once

#include "agent/shared/space.h"
#include "common/error.h"

/* Reads up to `most` expressions with commas between them; the rest of `values` becomes 0. Every value is
 * at least 1. Names are those of `space`, and LOCAL; with a NULL `space` there are none. */
bool expression_evaluate(const char *text, const Space *space, const Shape *shape, uint64_t *values,
                         size_t most, Error *error);
