/* Runs a kernel on the first queue, and waits for it. */
#pragma once

#include "agent/worker/opencl/programs.h"
#include "agent/worker/opencl/timing.h"

/* Dimensions that are not used have a `global` of 0. A `local` of 0 leaves the choice to the driver. */
typedef struct {
    cl_kernel kernel;
    size_t global[DIMENSIONS], local[DIMENSIONS];
} Launch;

typedef struct {
    const void *value; /* NULL for local memory */
    size_t size;
} Argument;

#define ARGUMENT(variable)                                                                                   \
    { &(variable), sizeof(__typeof__(variable)) }

/* A list of ARGUMENT()s, for the functions below. */
#define ARGUMENTS(...) ((const Argument[]){__VA_ARGS__, {NULL, 0}})

bool launch_bind(const Launch *launch, const Argument *arguments, Error *error);
bool launch_bind_from(const Launch *launch, cl_uint first, const Argument *arguments, Error *error);

/* The largest group that the device and this kernel allow. */
size_t launch_group_limit(const Rig *rig, cl_kernel kernel);

/* `local`, halved until it is within that and the first dimension's limit. */
size_t launch_local_within(const Rig *rig, cl_kernel kernel, size_t local);

/* A burst has at most BURST_MOST_LAUNCHES. */
bool launch_burst(Rig *rig, const Launch *launch, size_t launches, Timing *timing, Error *error);
bool launch_once(Rig *rig, const Launch *launch, Error *error);

/* Builds, binds and runs a kernel that is not being measured. */
bool launch_plain(Rig *rig, const KernelSource *source, const char *name, size_t global,
                  const Argument *arguments, Error *error);
