/* At most one daemon for a state folder, and a way to tell whether there is one. */
#pragma once

#include "common/error.h"

/* Holds until the process ends. */
bool presence_claim(const char *folder, Error *error);

/* The daemon's process id; 0 if none runs, and -1 if it runs in another namespace. */
long presence_find(const char *folder);
