/* Compiles kernels, each once. The rig owns them. */
#pragma once

#include "agent/shared/benchmark.h"
#include "agent/worker/opencl/rig.h"

/* The kernels that make and check data. */
extern const KernelSource HARNESS_SOURCE;

/* What the compiler is given. The caller frees it. */
char *programs_text(const KernelSource *source);

/* Builds on first use. A failure carries the compiler's log. */
bool programs_kernel(Rig *rig, const KernelSource *source, const char *name, cl_kernel *kernel, Error *error);

void programs_release(Rig *rig);
