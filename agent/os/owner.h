/* Who the agent runs as. */
#pragma once

#include "common/error.h"

/* Root becomes the folder's owner; anyone else must be able to enter it. A folder that is not there yet
 * passes. */
bool owner_assume(const char *folder, Error *error);
