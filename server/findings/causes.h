/* A finding's likely cause, read from its pattern, and what to do next. */
#pragma once

#include "server/findings/clues.h"

typedef struct {
    const char *name; /* for programs */
    const char *why, *next_step;
} Cause;

/* `changes` comes from circumstances.h; `reason` is the agent's, for a failure. */
const Cause *causes_infer(const Finding *finding, const json_t *changes, ClueKind clue, const char *reason);
