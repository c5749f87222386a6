/* Builds, allocations and launches that go wrong. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/fake_driver/fake_driver.h"

#define FLIPPED_WORD 1237
#define CROSSING_US 100000 /* of a buffer that lies across a bus */

static size_t allocated_bytes;

/* The first buffer among the arguments that were set last: the output, or the input of a read. */
static cl_mem first_buffer;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    if (acting("hang-in-build"))
        hang();
    if (acting("unkillable"))
        hang_unkillably();
    if (acting("no-streaming") && strstr(options, "STORE=1"))
        return CL_BUILD_PROGRAM_FAILURE;
    if (acting("bad-compiler") || (acting("false-extension") && strstr(options, "half")))
        options = "-Dkernel=simulated_fault";
    return real.clBuildProgram(program, count, devices, matrix_options(options), notify, data);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code) {
    if (acting("small-gpu") &&
        (size > SMALL_MEMORY_BYTES / 4 || allocated_bytes + size > SMALL_MEMORY_BYTES)) {
        *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    allocated_bytes += size;
    return real.clCreateBuffer(context, flags, size, host, code);
}

static cl_int release_buffer(cl_mem buffer) {
    size_t size = 0;
    cl_mem_object_type type = 0;
    real.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    real.clGetMemObjectInfo(buffer, CL_MEM_TYPE, sizeof type, &type, NULL);
    allocated_bytes -= type == CL_MEM_OBJECT_BUFFER ? size : 0;
    return real.clReleaseMemObject(buffer);
}

static bool is_target(cl_kernel kernel) {
    const char *target = getenv("FAKE_DRIVER_KERNEL");
    char name[64] = "";
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return !target || strcmp(target, name) == 0;
}

/* Adds it to the trace, and says whether it is on the device that faults apply to. */
static bool note_launch(cl_command_queue queue, cl_kernel kernel) {
    const char *target = getenv("FAKE_DRIVER_DEVICE"), *trace = getenv("FAKE_DRIVER_TRACE");
    char device_name[256] = "", kernel_name[64] = "";
    cl_device_id device = NULL;
    struct timespec now;
    if (!target && !trace)
        return true;
    real.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    real.clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL);
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof kernel_name, kernel_name, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    FILE *file = trace ? fopen(trace, "ae") : NULL;
    if (file) {
        fprintf(file, "%ld.%09ld %s %s\n", now.tv_sec, now.tv_nsec, kernel_name, device_name);
        fclose(file);
    }
    return !target || strncmp(device_name, target, strlen(target)) == 0;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    const char *lowered = getenv("FAKE_DRIVER_INDEX");
    if (value && size == sizeof(cl_mem) && (index == 0 || (index == 1 && !first_buffer)))
        first_buffer = *(const cl_mem *)value;
    once_note_argument(index, size, value);
    if (value && lowered && acting("one-less") && is_target(kernel) && index == strtoul(lowered, NULL, 10))
        return real.clSetKernelArg(kernel, index, size, &(cl_uint){*(const cl_uint *)value - 1});
    return real.clSetKernelArg(kernel, index, size, value);
}

/* Waits as long as a slower device would; its event times are stretched to match. */
static cl_int stretch(cl_event event) {
    cl_ulong start_ns = 0, end_ns = 0;
    real.clWaitForEvents(1, &event);
    real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
    real.clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL);
    double seconds = (double)(end_ns - start_ns) * 1e-9;
    if (seconds * SLOWDOWN > WATCHDOG_S / 10)
        printf("a launch of %.2f s\n", seconds * SLOWDOWN);
    fflush(stdout);
    if (seconds * SLOWDOWN > WATCHDOG_S)
        return CL_OUT_OF_RESOURCES;
    usleep((useconds_t)(seconds * (SLOWDOWN - 1) * 1e6));
    return CL_SUCCESS;
}

/* Every buffer but the first that the kernel sees. */
static bool has_spilled(void) {
    static cl_mem resident;
    if (!resident)
        resident = first_buffer;
    return first_buffer != resident;
}

/* Sets one bit, or clears it, so that the word is wrong however often this happens. */
static void spoil_word(cl_command_queue queue) {
    static cl_uint spoiled;
    cl_uint word = 0;
    size_t offset = FLIPPED_WORD * sizeof word;
    real.clEnqueueReadBuffer(queue, first_buffer, CL_TRUE, offset, sizeof word, &word, 0, NULL, NULL);
    if (word != spoiled)
        spoiled = word ^ 0x100;
    real.clEnqueueWriteBuffer(queue, first_buffer, CL_TRUE, offset, sizeof word, &spoiled, 0, NULL, NULL);
}

static void keep_pace(void) {
    FILE *file = getenv("FAKE_DRIVER_PACE") ? fopen(getenv("FAKE_DRIVER_PACE"), "re") : NULL;
    char milliseconds[32] = "";
    if (file && fgets(milliseconds, sizeof milliseconds, file))
        usleep((useconds_t)(1000 * strtod(milliseconds, NULL)));
    if (file)
        fclose(file);
}

static cl_int finish(cl_command_queue queue) {
    if (acting("hang-in-finish"))
        hang();
    return real.clFinish(queue);
}

static cl_int wait_for_events(cl_uint count, const cl_event *events) {
    if (acting("hang-in-finish"))
        hang();
    return real.clWaitForEvents(count, events);
}

/* Faults that keep a launch from starting. */
static cl_int refuse_target(void) {
    if (acting("crash")) {
        puts("simulated crash");
        fflush(stdout);
        raise(SIGKILL);
    }
    if (acting("hang"))
        hang();
    keep_pace();
    return acting("memory-taken") ? CL_MEM_OBJECT_ALLOCATION_FAILURE
           : acting("watchdog")   ? CL_OUT_OF_RESOURCES
                                  : CL_SUCCESS;
}

static cl_int check_local(cl_uint dimensions, const size_t *local) {
    size_t height = dimensions > 1 ? local[1] : 1;
    if (acting("small-gpu") && local[0] * height > SMALL_KERNEL_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (acting("narrow") && (local[0] > SMALL_FIRST_DIMENSION || height > 1))
        return CL_INVALID_WORK_ITEM_SIZE;
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint waits, const cl_event *wait_list,
                     cl_event *event) {
    static unsigned launches;
    size_t items[3] = {0};
    memcpy(items, global, dimensions * sizeof *global);
    cl_int refusal = local ? check_local(dimensions, local) : CL_SUCCESS;
    if (refusal != CL_SUCCESS)
        return refusal;
    bool target = note_launch(queue, kernel) && is_target(kernel);
    refusal = target ? refuse_target() : CL_SUCCESS;
    if (refusal != CL_SUCCESS)
        return refusal;
    if (target && (acting("idle") || (acting("skip-some") && ++launches % 3 == 0)))
        return real.clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
    if (target && acting("half")) {
        local = local && local[0] == items[0] ? NULL : local; /* half of a single group is no whole group */
        items[0] /= 2;
    }
    if (target && acting("spill") && has_spilled())
        usleep(CROSSING_US);
    char name[64] = "";
    real.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (target)
        once_strike(queue, name, items[0], false);
    cl_event own = NULL;
    if (!event && acting("slow-gpu"))
        event = &own;
    cl_int code =
        real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, local, waits, wait_list, event);
    if (target)
        once_strike(queue, name, items[0], true);
    if (target && acting("flip-bit"))
        spoil_word(queue);
    if (code == CL_SUCCESS && event && acting("slow-gpu"))
        code = stretch(*event);
    if (own)
        real.clReleaseEvent(own);
    return code;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                          void *data, cl_uint waits, const cl_event *wait_list, cl_event *event) {
    cl_int code =
        real.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, data, waits, wait_list, event);
    if (acting("bad-read-back") && offset > 0)
        *(char *)data ^= 1;
    return code;
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *data, cl_uint waits, const cl_event *wait_list,
                           cl_event *event) {
    if (acting("short-write") && size > sizeof(cl_uint) && (size & (size - 1)) == 0)
        size -= sizeof(cl_uint);
    return real.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, data, waits, wait_list, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint waits, const cl_event *wait_list, cl_event *event,
                        cl_int *code) {
    if (acting("copying-map"))
        usleep(CROSSING_US);
    return real.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, wait_list, event,
                                   code);
}

void replace_commands(cl_icd_dispatch *table) {
    table->clBuildProgram = build;
    table->clFinish = finish;
    table->clWaitForEvents = wait_for_events;
    table->clCreateBuffer = create_buffer;
    table->clReleaseMemObject = release_buffer;
    table->clSetKernelArg = set_argument;
    table->clEnqueueNDRangeKernel = launch;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueMapBuffer = map_buffer;
}
