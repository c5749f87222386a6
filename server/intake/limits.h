/* How large a run's descriptions may be. Only new runs are held to it, so that what earlier releases took
 * still verifies. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* `fields` come from intake_run_fields. */
bool limits_check(const json_t *fields, Error *error);
