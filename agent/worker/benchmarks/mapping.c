/* Mapping a device's buffer into the host, and giving it back. Where that moves nothing, there is no rate. */
#include <math.h>
#include <sodium.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/verification/cycle.h"
#include "common/os/clock.h"

#define BUFFER_BYTES (32 * MIB)

/* A copy to pinned memory runs at the link's rate, so a map that is this much faster has moved nothing. */
#define ZERO_COPY_FACTOR 3
#define PROBES 5
/* On a busy host, waking a driver's thread can take as long as a copy, several times in a row. A device that
 * uses the host's memory seldom copies, so it gets this long to show that it does not. */
#define SHARED_MEMORY_PROBING_S 0.5

enum {
    MAP,
    UNMAP
};

typedef struct {
    Rig *rig;
    cl_mem buffer;
    size_t size_bytes;
    uint32_t seed; /* another in every run, so that nothing stale can pass */
    Cycle cycle;
} Mapping;

static bool map(Mapping *mapping, cl_map_flags flags, void **memory, Error *error) {
    cl_int code = CL_SUCCESS;
    *memory = clEnqueueMapBuffer(mapping->rig->queues[0], mapping->buffer, CL_TRUE, flags, 0,
                                 mapping->size_bytes, 0, NULL, NULL, &code);
    return cl_ok(code, "clEnqueueMapBuffer", error);
}

static bool unmap(Mapping *mapping, void *memory, Error *error) {
    cl_command_queue queue = mapping->rig->queues[0];
    return cl_ok(clEnqueueUnmapMemObject(queue, mapping->buffer, memory, 0, NULL, NULL),
                 "clEnqueueUnmapMemObject", error) &&
           cl_ok(clFinish(queue), "clFinish", error);
}

static bool map_for_reading(void *state, double *seconds, Error *error) {
    Mapping *mapping = state;
    void *memory = NULL;
    cycle_from_seed(++mapping->seed, &mapping->cycle);
    if (!cycle_fill(mapping->rig, mapping->buffer, mapping->size_bytes, mapping->seed, error))
        return false;
    double start_s = clock_seconds();
    if (!map(mapping, CL_MAP_READ, &memory, error))
        return false;
    *seconds = clock_seconds() - start_s;
    bool is_right = cycle_check_host(&mapping->cycle, memory, mapping->size_bytes, error);
    return unmap(mapping, memory, error) && is_right;
}

static bool unmap_after_writing(void *state, double *seconds, Error *error) {
    Mapping *mapping = state;
    void *memory = NULL;
    cycle_from_seed(++mapping->seed, &mapping->cycle);
    if (!map(mapping, CL_MAP_WRITE_INVALIDATE_REGION, &memory, error))
        return false;
    cycle_fill_host(&mapping->cycle, memory, mapping->size_bytes);
    double start_s = clock_seconds();
    bool ok = unmap(mapping, memory, error);
    *seconds = clock_seconds() - start_s;
    return ok;
}

static bool verify(void *state, size_t runs, Error *error) {
    const Mapping *mapping = state;
    (void)runs;
    return cycle_check(mapping->rig, mapping->buffer, mapping->size_bytes, &mapping->cycle, error);
}

/* The fastest of a few on each side, since a busy host can only slow either. */
static bool check_moves_data(Mapping *mapping, const Operation *operation, void *pinned, Error *error) {
    double own_s = INFINITY, copy_s = INFINITY,
           until_s =
               clock_seconds() + (mapping->rig->device->shares_host_memory ? SHARED_MEMORY_PROBING_S : 0);
    bool moves_data = true;
    for (int i = 0; i < PROBES || (moves_data && clock_seconds() < until_s); i++) {
        double seconds = 0;
        if (!operation->run(mapping, &seconds, error))
            return false;
        double start_s = clock_seconds();
        if (!rig_read(mapping->rig, mapping->buffer, 0, mapping->size_bytes, pinned, error))
            return false;
        copy_s = fmin(copy_s, clock_seconds() - start_s);
        own_s = fmin(own_s, seconds);
        moves_data = own_s * ZERO_COPY_FACTOR > copy_s;
    }
    return moves_data ||
           fail_as(error, ERROR_UNSUPPORTED, "zero-copy: nothing is moved (%s for %s, where a copy takes %s)",
                   label_seconds(own_s).text, label_bytes(mapping->size_bytes).text,
                   label_seconds(copy_s).text);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Mapping mapping = {.rig = harness->rig, .size_bytes = BUFFER_BYTES, .seed = randombytes_random()};
    void *pinned = NULL;
    if (!harness_fit_buffers(harness, 2, 2, &mapping.size_bytes, error) ||
        !rig_buffer(mapping.rig, mapping.size_bytes, &mapping.buffer, error) ||
        !rig_pinned(mapping.rig, mapping.size_bytes, &pinned, error))
        return false;
    for (size_t i = MAP; i <= UNMAP; i++) {
        const Operation operation = {(double)mapping.size_bytes / 1e9, &mapping,
                                     i == MAP ? map_for_reading : unmap_after_writing, NULL, verify};
        results->of[i].buffer_bytes = mapping.size_bytes;
        if (results->wanted[i] && !check_moves_data(&mapping, &operation, pinned, error))
            result_fail(&results->of[i], error);
        else
            results_measure(results, i, harness, &operation);
    }
    return true;
}

const Benchmark MAPPING_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF,
     .metrics = {{"transfer.map", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
                  "Mapping a buffer that the device has written, for the host to read."},
                 {"transfer.unmap", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
                  "Unmapping a buffer that the host has written."}}},
    {0},
};
