/* A worker's side of a burn. */
#pragma once

#include "agent/worker/harness/harness.h"

/* Whatever goes wrong, other than a mismatch, is sent as a result for the phase. */
void burn_obey(Harness *harness, const BurnOrder *order, const Error *why_no_rig);
