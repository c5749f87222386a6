/* The load that tests nearly all of the memory. Each pass checks the last one's pattern as it writes its own.
 * The memory keeps a pattern through the other phases too, and so shows bits that fade in the heat. */
#include <sodium.h>

#include "agent/os/machine.h"
#include "agent/worker/burn/load.h"
#include "agent/worker/burn/patterns.h"
#include "agent/worker/harness/progress.h"

#define GPU_REGION_BYTES (2 * GIB)
#define CPU_REGION_BYTES (256 * MIB)
#define SMALLEST_REGION_SHARE 64 /* of the largest */
/* The driver needs some for itself. */
#define LEAST_SPARE_BYTES (128 * MIB)
#define SPARE_SHARE 200
/* Where no sensor says what is free. Beyond what is, some drivers quietly use the host's memory. */
#define BLIND_SHARE 0.9
#define LEAST_BYTES (4 * MIB)
#define ROUND_OF_PASSES 6 /* three patterns, each followed by its inverse */

static struct {
    LIST_OF(Region) regions;
    uint64_t bytes;
    size_t passes, next; /* those that have ended, and the region to go on with */
    Pattern pattern;     /* of the pass that is under way */
} memory;

static Pattern pattern_of_pass(size_t pass) {
    static const unsigned KINDS[] = {PATTERN_ADDRESS, PATTERN_MOVING, PATTERN_RANDOM};
    if (pass % 2)
        return (Pattern){memory.pattern.kind, memory.pattern.seed, UINT32_MAX};
    unsigned kind = KINDS[pass / 2 % COUNT_OF(KINDS)];
    return (Pattern){kind, kind == PATTERN_MOVING ? (uint32_t)(pass / ROUND_OF_PASSES) : randombytes_random(),
                     0};
}

/* Memory that is the host's is left half free, and no more is taken than two rounds of passes have time for.
 */
static uint64_t wanted_bytes(const Harness *harness, const BurnOrder *order) {
    const Device *device = harness->rig->device;
    uint64_t bytes = (uint64_t)(BLIND_SHARE * (double)device->memory_bytes), free_bytes = order->free_bytes;
    if (harness->chosen_buffer_bytes || harness_is_smoke(harness))
        return min_u64(bytes, max_u64(harness->chosen_buffer_bytes, MIB));
    if (device->shares_host_memory) {
        double in_time = harness->gauge.bytes_per_s * order->memory_s / (4 * ROUND_OF_PASSES);
        return min_u64(min_u64(bytes, machine_available_bytes("") / 2),
                       max_u64((uint64_t)in_time, LEAST_BYTES));
    }
    /* A slice of a card has less than its sensors see. */
    if (free_bytes == 0 || free_bytes > device->memory_bytes)
        return bytes;
    return free_bytes - min_u64(free_bytes / 2, max_u64(LEAST_SPARE_BYTES, free_bytes / SPARE_SHARE));
}

/* Many drivers find out that there is no room only when a buffer is first used. */
static bool add_region(const Harness *harness, size_t size_bytes, Error *error) {
    Rig *rig = harness->rig;
    Region region = {.size_bytes = size_bytes, .start_bytes = memory.bytes};
    size_t mark = rig->held_count;
    double seconds = 0;
    if (!rig_buffer(rig, size_bytes, &region.buffer, error) ||
        !patterns_sweep(harness, &region, memory.pattern, &seconds, error)) {
        rig_release(rig, memory.bytes ? mark : rig->held_count); /* the first also made the check's log */
        return false;
    }
    list_add(&memory.regions, region);
    memory.bytes += size_bytes;
    progress_heartbeat();
    return true;
}

static bool set_up(const Harness *harness, const BurnOrder *order, Result *result, Error *error) {
    uint64_t wanted = wanted_bytes(harness, order);
    size_t largest = harness->rig->device->shares_host_memory ? CPU_REGION_BYTES : GPU_REGION_BYTES;
    (void)result;
    while (largest > wanted && largest > MIB)
        largest /= 2;
    if (!harness_fit_buffers(harness, 2, 0, &largest, error))
        return false;
    progress_stage(STAGE_FILLING);
    memory.pattern = (Pattern){PATTERN_RANDOM, randombytes_random(), 0};
    error_set(error, ERROR_UNAVAILABLE, "no memory is free");
    for (size_t size = largest; size >= max_u64(largest / SMALLEST_REGION_SHARE, MIB / 16);) {
        bool fits = memory.bytes + size <= wanted;
        if (fits && add_region(harness, size, error))
            continue;
        if (fits && error->kind != ERROR_UNAVAILABLE)
            return false;
        size /= 2;
    }
    memory.pattern = pattern_of_pass(0);
    return memory.bytes > 0 && patterns_prove_check(harness, memory.regions.items, error);
}

static bool work(const Harness *harness, Error *error) {
    size_t count = memory.regions.count;
    Region *region = &memory.regions.items[memory.pattern.flip ? count - 1 - memory.next : memory.next];
    Effort effort = {.work = 2e-9 * (double)region->size_bytes};
    if (!patterns_sweep(harness, region, memory.pattern, &effort.seconds, error))
        return false;
    if (++memory.next == count) {
        memory.next = 0;
        memory.pattern = pattern_of_pass(++memory.passes);
    }
    load_add_effort(effort);
    return true;
}

static bool leave(const Harness *harness, Error *error) {
    bool has_begun = memory.passes > 0 || memory.next > 0;
    while (has_begun && memory.passes < ROUND_OF_PASSES)
        if (!work(harness, error))
            return false;
    for (size_t i = 0; i < memory.regions.count; i++) {
        if (!patterns_sweep(harness, &memory.regions.items[i], (Pattern){0}, &(double){0}, error))
            return false;
        progress_heartbeat();
    }
    load_add_effort((Effort){.tested_bytes = has_begun ? memory.bytes : 0});
    return true;
}

const Load MEMORY_LOAD = {set_up, work, leave};
