/* One fault is one finding, though it shows as signals of several kinds: a narrowed link and its slow
 * transfers, say. */
#pragma once

#include "server/findings/finding.h"

/* Moves each member that is only another symptom into the finding of the one that it belongs to. Every member
 * has a `link`. Reorders the members. */
void symptoms_merge(Members *members);
