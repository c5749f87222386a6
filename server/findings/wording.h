/* A finding in words. The caller frees each text. */
#pragma once

#include "server/findings/finding.h"

char *wording_title(const Finding *finding);

/* `changes` comes from circumstances.h; `reason` is the agent's, for a failure; `clue` may be NULL. */
char *wording_evidence(const Finding *finding, const json_t *changes, const char *reason, const char *clue);

/* "weak", "moderate" or "strong"; not to be freed. */
const char *wording_strength(const Finding *finding);
