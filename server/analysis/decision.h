/* Whether a rollout may go on, and why. It is a go only from evidence that it does no harm. */
#pragma once

#include "server/analysis/rollouts.h"

typedef enum {
    DECISION_GO,
    DECISION_WAIT,
    DECISION_HOLD,
} DecisionKind;

extern const char *const DECISION_NAMES[]; /* ends with NULL */

/* The caller frees it. */
typedef struct {
    DecisionKind kind;
    bool is_rollback;
    size_t needs_devices,
        needs_runs; /* for a wait: how many more must move, and how many more runs each must have */
    char *advice;
    json_t *reasons; /* an array, as the API gives it */
} Decision;

/* `all` are the cohort's rollouts, with all of their evidence. */
Decision decision_make(Rollout *rollout, const Rollouts *all);
void decision_free(Decision *decision);
