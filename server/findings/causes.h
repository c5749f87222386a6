/* A finding's likely cause, read from its pattern, and what to do next. */
#pragma once

#include "server/findings/clues.h"

typedef struct {
    const char *name; /* for programs */
    const char *why, *next_step;
} Cause;

/* `changes` comes from circumstances.h. */
const Cause *causes_infer(const Finding *finding, const json_t *changes, ClueKind clue, bool follows_event);

/* The cause's `why`, after the admin's `event` that came just before the finding, unless that is "". And for
 * a slow device, which of its other parts were measured and found normal. The caller frees it. */
char *causes_explain(const Finding *finding, const Cause *cause, const char *event);
