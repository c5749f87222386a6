#include "agent/worker/opencl/rig.h"

#include <stdlib.h>

#include "agent/worker/opencl/programs.h"
#include "common/os/clock.h"

/* A device's object, host memory, or both for a mapped buffer. */
typedef struct Held {
    cl_mem object;
    void *host;
} Held;

Rig *rig_open(const Device *device, Error *error) {
    if (!device->has_compiler)
        return fail_null(error, ERROR_UNSUPPORTED, "the driver has no OpenCL C compiler");
    Rig *rig = allocated(calloc(1, sizeof *rig));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
                                                0};
    cl_int code = CL_SUCCESS;
    double start_s = clock_seconds();
    rig->device = device;
    rig->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    bool ok = cl_ok(code, "clCreateContext", error);
    for (size_t i = 0; ok && i < RIG_QUEUES; i++) {
        rig->queues[i] = clCreateCommandQueue(rig->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
        ok = cl_ok(code, "clCreateCommandQueue", error);
    }
    rig->opening_s = clock_seconds() - start_s;
    if (ok)
        return rig;
    rig_close(rig);
    return NULL;
}

void rig_close(Rig *rig) {
    if (!rig)
        return;
    rig_release(rig, 0);
    programs_release(rig);
    for (size_t i = 0; i < RIG_QUEUES && rig->queues[i]; i++)
        clReleaseCommandQueue(rig->queues[i]);
    if (rig->context)
        clReleaseContext(rig->context);
    free(rig->held);
    free(rig);
}

static void hold(Rig *rig, Held held) {
    rig->held = allocated(reallocarray(rig->held, rig->held_count + 1, sizeof held));
    rig->held[rig->held_count++] = held;
}

static bool create_buffer(Rig *rig, cl_mem_flags flags, size_t size_bytes, cl_mem *buffer, Error *error) {
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(rig->context, flags, size_bytes, NULL, &code);
    if (*buffer)
        hold(rig, (Held){.object = *buffer});
    return cl_ok(code, "clCreateBuffer", error);
}

bool rig_buffer(Rig *rig, size_t size_bytes, cl_mem *buffer, Error *error) {
    return create_buffer(rig, CL_MEM_READ_WRITE, size_bytes, buffer, error);
}

bool rig_image(Rig *rig, cl_image_format format, const uint64_t extent[3], cl_mem *image, Error *error) {
    const cl_image_desc layout = {.image_type = extent[2] ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D,
                                  .image_width = extent[0],
                                  .image_height = extent[1],
                                  .image_depth = extent[2]};
    cl_int code = CL_SUCCESS;
    *image = clCreateImage(rig->context, CL_MEM_READ_WRITE, &format, &layout, NULL, &code);
    if (*image)
        hold(rig, (Held){.object = *image});
    bool ok = cl_ok(code, "clCreateImage", error);
    if (code == CL_INVALID_OPERATION || code == CL_INVALID_IMAGE_SIZE ||
        code == CL_IMAGE_FORMAT_NOT_SUPPORTED)
        return fail_as(error, ERROR_UNSUPPORTED, "the device has no images of this format and size");
    return ok;
}

bool rig_move_image(Rig *rig, cl_mem image, const uint64_t extent[3], bool to_device, void *data,
                    Error *error) {
    const size_t origin[3] = {0}, region[3] = {extent[0], extent[1], max_u64(extent[2], 1)};
    cl_command_queue queue = rig->queues[0];
    return to_device
               ? cl_ok(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL),
                       "clEnqueueWriteImage", error)
               : cl_ok(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL),
                       "clEnqueueReadImage", error);
}

void *rig_pageable(Rig *rig, size_t size_bytes) {
    void *memory = allocated(calloc(size_bytes, 1));
    hold(rig, (Held){.host = memory});
    return memory;
}

bool rig_pinned(Rig *rig, size_t size_bytes, void **memory, Error *error) {
    cl_mem buffer = NULL;
    cl_int code = CL_SUCCESS;
    if (!create_buffer(rig, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size_bytes, &buffer, error))
        return false;
    *memory = clEnqueueMapBuffer(rig->queues[0], buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                 size_bytes, 0, NULL, NULL, &code);
    rig->held[rig->held_count - 1].host = *memory;
    return cl_ok(code, "clEnqueueMapBuffer", error);
}

void rig_release(Rig *rig, size_t mark) {
    while (rig->held_count > mark) {
        Held held = rig->held[--rig->held_count];
        if (held.object && held.host) {
            clEnqueueUnmapMemObject(rig->queues[0], held.object, held.host, 0, NULL, NULL);
            clFinish(rig->queues[0]);
        }
        if (held.object)
            clReleaseMemObject(held.object);
        else
            free(held.host);
    }
}

bool rig_read(Rig *rig, cl_mem buffer, size_t offset_bytes, size_t size_bytes, void *data, Error *error) {
    return cl_ok(
        clEnqueueReadBuffer(rig->queues[0], buffer, CL_TRUE, offset_bytes, size_bytes, data, 0, NULL, NULL),
        "clEnqueueReadBuffer", error);
}

/* A blocking write may return once the driver has its own copy, before another queue could see it. */
bool rig_write(Rig *rig, cl_mem buffer, size_t size_bytes, const void *data, Error *error) {
    return cl_ok(clEnqueueWriteBuffer(rig->queues[0], buffer, CL_TRUE, 0, size_bytes, data, 0, NULL, NULL),
                 "clEnqueueWriteBuffer", error) &&
           cl_ok(clFinish(rig->queues[0]), "clFinish", error);
}

bool rig_zero(Rig *rig, cl_mem buffer, size_t size_bytes, Error *error) {
    const cl_uint zero = 0;
    return cl_ok(
               clEnqueueFillBuffer(rig->queues[0], buffer, &zero, sizeof zero, 0, size_bytes, 0, NULL, NULL),
               "clEnqueueFillBuffer", error) &&
           cl_ok(clFinish(rig->queues[0]), "clFinish", error);
}
