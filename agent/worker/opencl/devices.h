/* The devices of the drivers that this process loads. */
#pragma once

#include <jansson.h>

#include "agent/worker/opencl/cl.h"

#define DIMENSIONS 3

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    json_t *description; /* the `device` of a run document */
    bool is_cpu, is_nvidia;
    bool shares_host_memory;
    bool has_compiler, has_fp16, has_fp64;
    uint64_t memory_bytes, max_allocation_bytes, local_memory_bytes;  /* 0 when unknown */
    size_t compute_units, max_group_size, max_item_sizes[DIMENSIONS]; /* at least 1 */
    size_t max_image_width, max_image_height;                         /* 0 without images */
} Device;

typedef struct {
    Device *items;
    size_t count;
} Devices;

/* A platform that fails is logged and passed over, so that it does not hide the others. */
Devices devices_enumerate(void);
void devices_free(Devices *devices);
