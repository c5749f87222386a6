/* The load on the link. Fresh random data goes to the host and comes back into another buffer, where the
 * device checks every word. Two such trips overlap, so that both directions are also busy at once. */
#include <sodium.h>

#include "agent/worker/burn/load.h"
#include "agent/worker/burn/patterns.h"
#include "agent/worker/opencl/batch.h"

#define MOST_BYTES (64 * MIB)
#define SHARE_OF_MEMORY 512 /* for each buffer; they are lost to the memory phase */
#define TRIPS 2

static struct {
    Region from, to;
    void *host;
} trips[TRIPS];

static bool set_up(const Harness *harness, const BurnOrder *order, Result *result, Error *error) {
    Rig *rig = harness->rig;
    size_t size_bytes = MOST_BYTES;
    (void)order, (void)result;
    while (size_bytes > MIB && size_bytes > rig->device->memory_bytes / SHARE_OF_MEMORY)
        size_bytes /= 2;
    bool ok = harness_fit_buffers(harness, 3 * TRIPS, TRIPS, &size_bytes, error);
    for (size_t i = 0; ok && i < TRIPS; i++) {
        trips[i].from = trips[i].to = (Region){.size_bytes = size_bytes, .start_bytes = i * size_bytes};
        ok = rig_buffer(rig, size_bytes, &trips[i].from.buffer, error) &&
             rig_buffer(rig, size_bytes, &trips[i].to.buffer, error) &&
             rig_zero(rig, trips[i].to.buffer, size_bytes, error) &&
             rig_pinned(rig, size_bytes, &trips[i].host, error) &&
             patterns_sweep(harness, &trips[i].from, (Pattern){PATTERN_RANDOM, 0, 0}, &(double){0}, error);
    }
    return ok && patterns_prove_check(harness, &trips[0].from, error);
}

static bool work(const Harness *harness, Error *error) {
    size_t size_bytes = trips[0].from.size_bytes;
    Effort effort = {.work = 2e-9 * TRIPS * (double)size_bytes};
    for (size_t i = 0; i < TRIPS; i++) {
        trips[i].from.holds = (Pattern){0}; /* it has been checked, by way of its copy */
        trips[i].to.holds = (Pattern){PATTERN_RANDOM, randombytes_random(), 0};
        if (!patterns_sweep(harness, &trips[i].from, trips[i].to.holds, &(double){0}, error))
            return false;
    }
    Batch batch;
    cl_event has_arrived = NULL;
    batch_begin(&batch, harness->rig, NULL, error);
    for (unsigned i = 0; i < TRIPS; i++) {
        batch_read(&batch, (Route){i, has_arrived, &has_arrived}, trips[i].from.buffer, size_bytes,
                   trips[i].host);
        batch_write(&batch, (Route){.queue = i}, trips[i].to.buffer, size_bytes, trips[i].host);
    }
    bool ok = batch_end(&batch, &effort.seconds);
    for (size_t i = 0; ok && i < TRIPS; i++)
        ok = patterns_sweep(harness, &trips[i].to, (Pattern){0}, &(double){0}, error);
    if (ok)
        load_add_effort(effort);
    return ok;
}

const Load TRANSFER_LOAD = {set_up, work, NULL};
