/* Empties the spool into the server. A run leaves it only on proof that the server holds those bytes. */
#pragma once

#include "common/error.h"

/* Logs how many runs arrived. Fails, saying why, if any is still waiting or had to be set aside. */
bool uploader_flush(const char *state_folder, const char *server, Error *error);
