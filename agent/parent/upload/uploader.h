/* Empties the spool into the server. A run leaves it only on proof that the server holds those bytes. */
#pragma once

#include "agent/parent/upload/uplink.h"

/* Logs how many runs arrived. Fails, saying why, if any is still waiting (ERROR_UNAVAILABLE) or had to be set
 * aside. */
bool uploader_flush(Uplink *uplink, Error *error);
