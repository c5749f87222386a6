#include "agent/opencl/rig.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/embedded.h"
#include "common/text.h"

extern const Embedded EMBEDDED_KERNELS[];

/* A program, or one of its kernels, under the text that asked for it. */
typedef struct Built {
    struct Built *next;
    char *key;
    cl_program program;
    cl_kernel kernel;
} Built;

struct Rig {
    const Device *device;
    cl_context context;
    cl_command_queue queue;
    cl_mem *buffers;
    size_t buffer_count;
    Built *built;
};

Rig *rig_open(const Device *device, Error *error) {
    if (!device->has_compiler) {
        error_set(error, ERROR_UNSUPPORTED, "the driver has no OpenCL C compiler");
        return NULL;
    }
    Rig *rig = allocated(calloc(1, sizeof *rig));
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)device->platform,
                                                0};
    cl_int code = CL_SUCCESS;
    rig->device = device;
    rig->context = clCreateContext(properties, 1, &device->id, NULL, NULL, &code);
    if (cl_ok(code, "clCreateContext", error)) {
        rig->queue = clCreateCommandQueue(rig->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
        if (cl_ok(code, "clCreateCommandQueue", error))
            return rig;
    }
    rig_close(rig);
    return NULL;
}

void rig_close(Rig *rig) {
    if (!rig)
        return;
    rig_release_buffers(rig);
    while (rig->built) {
        Built *built = rig->built;
        rig->built = built->next;
        if (built->kernel)
            clReleaseKernel(built->kernel);
        if (built->program)
            clReleaseProgram(built->program);
        free(built->key);
        free(built);
    }
    if (rig->queue)
        clReleaseCommandQueue(rig->queue);
    if (rig->context)
        clReleaseContext(rig->context);
    free(rig->buffers);
    free(rig);
}

const Device *rig_device(const Rig *rig) {
    return rig->device;
}

bool rig_buffer(Rig *rig, size_t size_bytes, cl_mem *buffer, Error *error) {
    cl_int code = CL_SUCCESS;
    *buffer = clCreateBuffer(rig->context, CL_MEM_READ_WRITE, size_bytes, NULL, &code);
    if (!cl_ok(code, "clCreateBuffer", error))
        return false;
    rig->buffers = allocated(reallocarray(rig->buffers, rig->buffer_count + 1, sizeof(cl_mem)));
    rig->buffers[rig->buffer_count++] = *buffer;
    return true;
}

void rig_release_buffers(Rig *rig) {
    while (rig->buffer_count > 0)
        clReleaseMemObject(rig->buffers[--rig->buffer_count]);
}

bool rig_read(Rig *rig, cl_mem buffer, size_t offset_bytes, size_t size_bytes, void *data, Error *error) {
    return cl_ok(
        clEnqueueReadBuffer(rig->queue, buffer, CL_TRUE, offset_bytes, size_bytes, data, 0, NULL, NULL),
        "clEnqueueReadBuffer", error);
}

bool rig_write(Rig *rig, cl_mem buffer, size_t size_bytes, const void *data, Error *error) {
    return cl_ok(clEnqueueWriteBuffer(rig->queue, buffer, CL_TRUE, 0, size_bytes, data, 0, NULL, NULL),
                 "clEnqueueWriteBuffer", error);
}

char *rig_source(const char *file) {
    return text_format("%s\n#line 1\n%s", embedded_find(EMBEDDED_KERNELS, "prelude.cl")->data,
                       embedded_find(EMBEDDED_KERNELS, file)->data);
}

/* Takes over `key`. A new entry is empty. */
static Built *find_or_add(Rig *rig, char *key) {
    for (Built *built = rig->built; built; built = built->next) {
        if (text_equal(built->key, key)) {
            free(key);
            return built;
        }
    }
    Built *built = allocated(calloc(1, sizeof *built));
    *built = (Built){.next = rig->built, .key = key};
    rig->built = built;
    return built;
}

static void append_build_log(const Rig *rig, cl_program program, Error *error) {
    size_t size = 0;
    if (clGetProgramBuildInfo(program, rig->device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) != CL_SUCCESS)
        return;
    char *log = allocated(calloc(size + 1, 1));
    clGetProgramBuildInfo(program, rig->device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    Error cause = *error;
    error_set(error, cause.kind, "%s: %s", cause.message, log);
    free(log);
}

static bool build(Rig *rig, const char *file, const char *options, cl_program *built, Error *error) {
    char *source = rig_source(file);
    cl_int code = CL_SUCCESS;
    cl_program program = clCreateProgramWithSource(rig->context, 1, (const char **)&source, NULL, &code);
    free(source);
    if (!cl_ok(code, "clCreateProgramWithSource", error))
        return false;
    if (cl_ok(clBuildProgram(program, 1, &rig->device->id, options, NULL, NULL), "clBuildProgram", error)) {
        *built = program;
        return true;
    }
    append_build_log(rig, program, error);
    clReleaseProgram(program);
    return fail_within(error, "%s", file);
}

bool rig_kernel(Rig *rig, const char *file, const char *options, const char *name, cl_kernel *kernel,
                Error *error) {
    /* The program's entry comes first, so that its kernels are released before it. */
    Built *program = find_or_add(rig, text_format("%s %s", file, options));
    if (!program->program && !build(rig, file, options, &program->program, error))
        return false;
    Built *entry = find_or_add(rig, text_format("%s %s\n%s", file, options, name));
    cl_int code = CL_SUCCESS;
    if (!entry->kernel)
        entry->kernel = clCreateKernel(program->program, name, &code);
    *kernel = entry->kernel;
    return cl_ok(code, "clCreateKernel", error);
}

bool rig_set_arguments(cl_kernel kernel, const Argument *arguments, size_t count, Error *error) {
    for (cl_uint i = 0; i < count; i++)
        if (!cl_ok(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value), "clSetKernelArg", error))
            return false;
    return true;
}

size_t rig_local_limit(const Rig *rig, cl_kernel kernel) {
    size_t limit = 0;
    clGetKernelWorkGroupInfo(kernel, rig->device->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    return limit > 0 ? min_u64(limit, rig->device->max_local_size) : rig->device->max_local_size;
}

/* 0 when the driver has no usable times. */
static double event_seconds(cl_event event) {
    cl_ulong start_ns = 0, end_ns = 0;
    if (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL) ||
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL) ||
        end_ns < start_ns)
        return 0;
    return (double)(end_ns - start_ns) * 1e-9;
}

/* A wait can succeed although the command was aborted. */
static bool check_completed(cl_event event, Error *error) {
    cl_int status = CL_COMPLETE;
    return cl_ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL),
                 "clGetEventInfo", error) &&
           (status >= 0 || cl_ok(status, "the kernel", error));
}

static bool time_events(const cl_event *events, Timing *timing, Error *error) {
    bool all_timed = true;
    for (size_t i = 0; i < timing->launches; i++) {
        if (!check_completed(events[i], error))
            return false;
        double seconds = event_seconds(events[i]);
        all_timed &= seconds > 0;
        timing->event_s = all_timed ? timing->event_s + seconds : 0;
        if (i == 0)
            timing->first_event_s = seconds;
    }
    return true;
}

bool rig_burst(Rig *rig, const Launch *launch, size_t launches, Timing *timing, Error *error) {
    cl_event events[BURST_MOST_LAUNCHES] = {0};
    bool ok = true;
    double start_s = clock_seconds();
    for (size_t i = 0; ok && i < launches; i++)
        ok = cl_ok(clEnqueueNDRangeKernel(rig->queue, launch->kernel, 1, NULL, &launch->global,
                                          launch->local ? &launch->local : NULL, 0, NULL, &events[i]),
                   "clEnqueueNDRangeKernel", error);
    cl_int finished = clFinish(rig->queue);
    *timing = (Timing){.launches = launches, .host_s = clock_seconds() - start_s};
    ok = ok && cl_ok(finished, "clFinish", error) && time_events(events, timing, error);
    for (size_t i = 0; i < launches && events[i]; i++)
        clReleaseEvent(events[i]);
    return ok;
}

bool rig_launch(Rig *rig, const Launch *launch, Error *error) {
    Timing timing;
    return rig_burst(rig, launch, 1, &timing, error);
}
