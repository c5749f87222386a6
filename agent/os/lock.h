/* One measurement at a time on a machine, whoever starts it and whatever its state folder. */
#pragma once

#include "common/cli/settings.h"

#define LOCK_NONE (-1)

/* Waits for up to `patience_s`, and then fails with ERROR_UNAVAILABLE. The lock ends with the process. */
bool lock_take(const Settings *settings, double patience_s, int *lock, Error *error);
void lock_release(int *lock);
