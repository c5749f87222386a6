/* Units as other people's files and tools spell them. */
#pragma once

#include "common/base.h"

/* True for a time or an energy, also for each step or operation. False for a rate, and for all else. */
bool unit_is_lower_better(const char *unit);

/* The spelling that the agent would use: GB/s for GBytes/sec. Bits stay bits, and GiB stays GiB. The caller
 * frees it. */
char *unit_usual_spelling(const char *unit);

/* Whether two spellings mean one unit. */
bool unit_is_same(const char *one, const char *other);
