/* The devices of the drivers that this process loads. */
#pragma once

#include <jansson.h>

#include "agent/opencl/cl.h"

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    json_t *description; /* the `device` of a run document */
    bool is_cpu;
    bool shares_host_memory;
    bool has_compiler;
    uint64_t memory_bytes, max_allocation_bytes; /* 0 when unknown */
    size_t max_local_size;                       /* in the first dimension */
} Device;

typedef struct {
    Device *items;
    size_t count;
} Devices;

/* A platform that fails is logged and passed over, so that it does not hide the others. */
Devices devices_enumerate(void);
void devices_free(Devices *devices);
