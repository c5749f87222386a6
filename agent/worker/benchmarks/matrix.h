/* The matrix benchmark's kernel, for a burn. */
#pragma once

#include "agent/worker/harness/harness.h"
#include "agent/worker/verification/digests.h"

/* Measures fp16 products into `result`, as the benchmark does, and then makes their launch `launch_s` long.
 */
bool matrix_make_launch(const Harness *harness, double launch_s, Result *result, KnownLaunch *known,
                        Error *error);
