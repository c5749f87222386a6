/* Gathers signals into incidents. */
#pragma once

#include "server/findings/finding.h"

/* Reorders the members, into which the findings then point. The findings have no id or state yet. */
Findings grouping_form(Members *members);
