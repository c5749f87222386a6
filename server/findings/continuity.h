/* Findings are worked out afresh each time. This carries their ids and admins' choices over. */
#pragma once

#include "server/findings/finding.h"

/* A signal as it was when it was stored, or when an admin chose. */
typedef LIST_OF(Member) Precedents;

/* Gives each member the heritage and the choice of the precedents that it continues; a later choice beats an
 * earlier one. Reorders the members. */
void continuity_match(Members *members, const Precedents *precedents);

/* Sets each finding's id, state and choice. Reorders the findings. */
void continuity_settle(Findings *findings);
