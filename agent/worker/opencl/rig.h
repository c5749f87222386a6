/* One device, ready to run kernels: its context, its queues and its memory. The rig owns all that it hands
 * out. Memory lives until rig_release, which follows each benchmark. */
#pragma once

#include "agent/worker/opencl/devices.h"

#define RIG_QUEUES 3

typedef struct {
    const Device *device;
    cl_context context;
    cl_command_queue queues[RIG_QUEUES]; /* in order; whatever names no queue uses the first */
    double opening_s;                    /* what creating those took */
    struct Held *held;
    size_t held_count;
    struct Built *built; /* see programs.h */
} Rig;

/* `device` must outlive the rig. */
Rig *rig_open(const Device *device, Error *error);
void rig_close(Rig *rig);

bool rig_buffer(Rig *rig, size_t size_bytes, cl_mem *buffer, Error *error);

/* An `extent` has a depth of 0 for two dimensions. Fails with ERROR_UNSUPPORTED if the device has no such
 * image. */
bool rig_image(Rig *rig, cl_image_format format, const uint64_t extent[3], cl_mem *image, Error *error);

/* All of it. It waits until it is done. */
bool rig_move_image(Rig *rig, cl_mem image, const uint64_t extent[3], bool to_device, void *data,
                    Error *error);

/* Host memory: as malloc gives it, or pinned, so that the device can reach it without a staging copy. */
void *rig_pageable(Rig *rig, size_t size_bytes);
bool rig_pinned(Rig *rig, size_t size_bytes, void **memory, Error *error);

/* Releases the memory handed out since `held_count` was `mark`. */
void rig_release(Rig *rig, size_t mark);

/* Both wait until they are done. */
bool rig_read(Rig *rig, cl_mem buffer, size_t offset_bytes, size_t size_bytes, void *data, Error *error);
bool rig_write(Rig *rig, cl_mem buffer, size_t size_bytes, const void *data, Error *error);

bool rig_zero(Rig *rig, cl_mem buffer, size_t size_bytes, Error *error);
