/* One device, ready to run kernels: its context and queue, and every object made on it.
 * The rig owns the buffers and kernels that it hands out. */
#pragma once

#include "agent/harness/timing.h"
#include "agent/opencl/devices.h"

typedef struct Rig Rig;

/* A one-dimensional launch. A `local` of 0 leaves the choice to the driver. */
typedef struct {
    cl_kernel kernel;
    size_t global, local;
} Launch;

typedef struct {
    const void *value;
    size_t size;
} Argument;

#define ARGUMENT(variable)                                                                                   \
    { &(variable), sizeof(__typeof__(variable)) }

/* `device` must outlive the rig. */
Rig *rig_open(const Device *device, Error *error);
void rig_close(Rig *rig);
const Device *rig_device(const Rig *rig);

/* The buffer lives until rig_release_buffers, which follows each benchmark. */
bool rig_buffer(Rig *rig, size_t size_bytes, cl_mem *buffer, Error *error);
void rig_release_buffers(Rig *rig);

bool rig_read(Rig *rig, cl_mem buffer, size_t offset_bytes, size_t size_bytes, void *data, Error *error);
bool rig_write(Rig *rig, cl_mem buffer, size_t size_bytes, const void *data, Error *error);

/* The text of a file under kernels/, with the prelude before it. The caller frees it. */
char *rig_source(const char *file);

/* Builds on first use. A failure carries the compiler's log. */
bool rig_kernel(Rig *rig, const char *file, const char *options, const char *name, cl_kernel *kernel,
                Error *error);
bool rig_set_arguments(cl_kernel kernel, const Argument *arguments, size_t count, Error *error);

/* The largest local size that the device, its first dimension and this kernel all allow. */
size_t rig_local_limit(const Rig *rig, cl_kernel kernel);

/* Both wait until the device is done. A burst has at most BURST_MOST_LAUNCHES. */
bool rig_launch(Rig *rig, const Launch *launch, Error *error);
bool rig_burst(Rig *rig, const Launch *launch, size_t launches, Timing *timing, Error *error);
