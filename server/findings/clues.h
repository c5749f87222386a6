/* What a slow device's health readings say of themselves, with no earlier run to compare them with. */
#pragma once

#include "server/findings/finding.h"

typedef enum {
    CLUE_NONE,
    CLUE_LINK,
    CLUE_THROTTLE,
    CLUE_BRAKE,
    CLUE_POWER_LIMIT,
    CLUE_MEMORY_CLOCK,
    CLUE_CLOCK,
    CLUE_GOVERNOR,
} ClueKind;

typedef struct {
    ClueKind kind;
    char text[120]; /* such as "its link had 8 of 16 lanes" */
} Clue;

/* `readings` are those of the first affected run, and may be NULL. A reading counts only if it could slow a
 * metric that the finding is about. */
Clue clues_find(const Finding *finding, const json_t *readings);
