/* Findings are worked out afresh each time. This carries their ids and admins' choices over. */
#pragma once

#include "server/findings/finding.h"

/* A signal as it was when it was stored, or when an admin chose. */
typedef LIST_OF(Member) EarlierMembers;

/* Gives each member the previous id and the choice of the earlier members that it continues; a later choice
 * beats an earlier one. Reorders the members. */
void continuity_match(Members *members, const EarlierMembers *earlier);

/* Sets each finding's id, state and choice. Reorders the findings. */
void continuity_settle(Findings *findings);
