/* "Did you mean": the right name that is nearest to what was typed. */
#pragma once

#include "common/base.h"

/* Starts as {0}. */
typedef struct {
    const char *name; /* NULL while none is near enough to be a slip, rather than another word */
    size_t distance;
} Guess;

/* Letter case does not count, and a part of a name is as good as a slip. */
void guess_consider(Guess *guess, const char *typed, const char *name);
