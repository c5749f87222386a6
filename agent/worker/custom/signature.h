/* Holds a manifest's arguments against a kernel's own, so that a slip is an error and not a crash. */
#pragma once

#include "agent/shared/manifest/manifest.h"
#include "agent/worker/opencl/launch.h"

/* Kinds and types are checked where the driver tells them; their number always is. */
bool signature_check(const Manifest *manifest, Key kernel_key, cl_kernel kernel, Error *error);
