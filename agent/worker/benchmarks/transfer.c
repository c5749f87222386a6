/* Copies between host and device, timed by the host from the call to the end of the wait. */
#include <sodium.h>

#include "agent/worker/benchmarks/benchmark.h"
#include "agent/worker/curves/sweep.h"
#include "agent/worker/opencl/batch.h"
#include "agent/worker/verification/cycle.h"

/* On the fastest links, the fixed cost of a copy is then under 1%. */
#define LARGE_BYTES (128 * MIB)
#define PAGEABLE_BYTES (32 * MIB) /* many times slower, so less will do */
#define SMALL_BYTES 4096
#define SWEEP_LEAST_BYTES 8
#define SWEEP_GROWTH 4
#define MOST_POINTS 13

enum {
    TO_DEVICE,
    TO_HOST,
    BOTH_WAYS,
    TO_DEVICE_PAGEABLE,
    TO_HOST_PAGEABLE,
    SMALL
};

/* `from` holds the cycle and `to` gets it. A direction whose host side is NULL is not run. */
typedef struct {
    Rig *rig;
    const Cycle *cycle;
    size_t size_bytes;
    cl_mem device_from, device_to;
    void *host_from, *host_to;
} Transfer;

static bool copy(void *state, double *seconds, Error *error) {
    const Transfer *transfer = state;
    Batch batch;
    batch_begin(&batch, transfer->rig, NULL, error);
    if (transfer->host_from)
        batch_write(&batch, (Route){0}, transfer->device_to, transfer->size_bytes, transfer->host_from);
    if (transfer->host_to)
        batch_read(&batch, (Route){.queue = transfer->host_from ? 1 : 0}, transfer->device_from,
                   transfer->size_bytes, transfer->host_to);
    return batch_end(&batch, seconds);
}

/* The host's side is wiped and checked by way of the device, which is many times faster than one core. */
static bool reset(void *state, Error *error) {
    const Transfer *transfer = state;
    return rig_zero(transfer->rig, transfer->device_to, transfer->size_bytes, error) &&
           (!transfer->host_to ||
            rig_read(transfer->rig, transfer->device_to, 0, transfer->size_bytes, transfer->host_to, error));
}

static bool verify(void *state, size_t runs, Error *error) {
    const Transfer *transfer = state;
    Rig *rig = transfer->rig;
    size_t size_bytes = transfer->size_bytes;
    (void)runs;
    if (transfer->host_from && !cycle_check(rig, transfer->device_to, size_bytes, transfer->cycle, error))
        return false;
    return !transfer->host_to || (rig_zero(rig, transfer->device_to, size_bytes, error) &&
                                  rig_write(rig, transfer->device_to, size_bytes, transfer->host_to, error) &&
                                  cycle_check(rig, transfer->device_to, size_bytes, transfer->cycle, error));
}

static Transfer one_way(Transfer transfer, bool to_device) {
    *(to_device ? &transfer.host_to : &transfer.host_from) = NULL;
    return transfer;
}

/* 0 if it was not measured. */
static double measure_rate(const Harness *harness, Transfer transfer, Results *results, size_t index) {
    double directions = transfer.host_from && transfer.host_to ? 2 : 1;
    const Operation operation = {directions * (double)transfer.size_bytes / 1e9, &transfer, copy, reset,
                                 verify};
    results->of[index].buffer_bytes = transfer.size_bytes;
    return results_measure(results, index, harness, &operation) ? results->of[index].value : 0;
}

/* Gives the size from which a copy reaches half of its best rate. */
static bool sweep(const Harness *harness, Transfer transfer, Result *result, double *half_rate_bytes,
                  Error *error) {
    const Operation operation = {0, &transfer, copy, reset, verify};
    double sizes[MOST_POINTS], rates[MOST_POINTS];
    size_t count = 0, most_bytes = transfer.size_bytes;
    for (transfer.size_bytes = SWEEP_LEAST_BYTES; transfer.size_bytes <= most_bytes;
         transfer.size_bytes *= SWEEP_GROWTH, count++) {
        double seconds = 0;
        if (!operation_glance(harness, &operation, &seconds, error))
            return false;
        sizes[count] = (double)transfer.size_bytes;
        rates[count] = sizes[count] / 1e9 / seconds;
        result_add_point(result, transfer.host_from ? "to device" : "to host", NULL, sizes[count],
                         rates[count]);
    }
    *half_rate_bytes = sweep_knee(sizes, rates, count, 0.5);
    return true;
}

static bool measure_small(const Harness *harness, const Transfer *pinned, Result *result, Error *error) {
    result_add_curve(result, (Curve){CURVE_LINE,
                                     {"Pinned transfers by size"},
                                     {"size", "bytes", true},
                                     {"bandwidth", "GB/s", true}});
    Transfer small = one_way(*pinned, true);
    double up_bytes = 0, down_bytes = 0;
    small.size_bytes = SMALL_BYTES;
    progress_stage(STAGE_SWEEPING);
    if (!sweep(harness, one_way(*pinned, true), result, &up_bytes, error) ||
        !sweep(harness, one_way(*pinned, false), result, &down_bytes, error))
        return false;
    result_add_fact(result, "half_rate_bytes_to_device", up_bytes);
    result_add_fact(result, "half_rate_bytes_to_host", down_bytes);
    result_add_note(result,
                    "Small copies pay mostly a fixed cost: half of the best rate takes about %s to the "
                    "device and %s to the host.",
                    label_bytes((uint64_t)up_bytes).text, label_bytes((uint64_t)down_bytes).text);
    return operation_measure(harness, &(Operation){1e-6, &small, copy, reset, verify}, result, error);
}

static void explain(const Harness *harness, const double *rates, Results *results) {
    if (rates[TO_DEVICE] > 0 && harness->rig->device->shares_host_memory)
        result_add_note(
            &results->of[TO_DEVICE],
            "This device shares the host's memory, so transfers are copies within it and cross no link.");
    if (rates[TO_DEVICE] > 0 && rates[TO_DEVICE_PAGEABLE] > 0)
        result_add_note(&results->of[TO_DEVICE_PAGEABLE],
                        "Memory from malloc reaches %.0f%% of the rate of pinned memory.",
                        100 * rates[TO_DEVICE_PAGEABLE] / rates[TO_DEVICE]);
    if (rates[TO_DEVICE] > 0 && rates[TO_HOST] > 0 && rates[BOTH_WAYS] > 0)
        result_add_note(&results->of[BOTH_WAYS],
                        "Both ways at once reach %.0f%% of the two rates added up; 50%% would be no overlap.",
                        100 * rates[BOTH_WAYS] / (rates[TO_DEVICE] + rates[TO_HOST]));
}

static void measure_pageable(const Harness *harness, Transfer transfer, Results *results, double *rates) {
    transfer.size_bytes = min_u64(transfer.size_bytes, PAGEABLE_BYTES);
    transfer.host_from = transfer.host_to = rig_pageable(transfer.rig, transfer.size_bytes);
    cycle_fill_host(transfer.cycle, transfer.host_from, transfer.size_bytes);
    rates[TO_DEVICE_PAGEABLE] = measure_rate(harness, one_way(transfer, true), results, TO_DEVICE_PAGEABLE);
    rates[TO_HOST_PAGEABLE] = measure_rate(harness, one_way(transfer, false), results, TO_HOST_PAGEABLE);
}

static bool run(const Harness *harness, Results *results, Error *error) {
    Rig *rig = harness->rig;
    Cycle cycle;
    Transfer pinned = {.rig = rig, .cycle = &cycle, .size_bytes = LARGE_BYTES};
    const uint32_t seed = randombytes_random();
    double rates[SMALL] = {0};
    cycle_from_seed(seed, &cycle);
    /* Some drivers count pinned buffers as the device's own. */
    if (!harness_fit_buffers(harness, 4, 3, &pinned.size_bytes, error) ||
        !rig_buffer(rig, pinned.size_bytes, &pinned.device_from, error) ||
        !rig_buffer(rig, pinned.size_bytes, &pinned.device_to, error) ||
        !cycle_fill(rig, pinned.device_from, pinned.size_bytes, seed, error))
        return false;
    if (results->wanted[TO_DEVICE_PAGEABLE] || results->wanted[TO_HOST_PAGEABLE])
        measure_pageable(harness, pinned, results, rates);
    if (!rig_pinned(rig, pinned.size_bytes, &pinned.host_from, error) ||
        !rig_pinned(rig, pinned.size_bytes, &pinned.host_to, error) ||
        !rig_read(rig, pinned.device_from, 0, pinned.size_bytes, pinned.host_from, error))
        return false;
    rates[TO_DEVICE] = measure_rate(harness, one_way(pinned, true), results, TO_DEVICE);
    rates[TO_HOST] = measure_rate(harness, one_way(pinned, false), results, TO_HOST);
    rates[BOTH_WAYS] = measure_rate(harness, pinned, results, BOTH_WAYS);
    explain(harness, rates, results);
    return !results->wanted[SMALL] || measure_small(harness, &pinned, &results->of[SMALL], error);
}

const Benchmark TRANSFER_BENCHMARKS[] = {
    {run, .effort = EFFORT_BRIEF, .quick_metrics = SMALL,
     .metrics = {{"transfer.to_device", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
                  "Copying pinned host memory to the device."},
                 {"transfer.to_host", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
                  "Copying from the device to pinned host memory."},
                 {"transfer.bidirectional", 1, AREA_LINK, "GB/s", HIGHER_IS_BETTER,
                  "Both of those at once, on two queues; the bytes of both."},
                 {"transfer.to_device_pageable", 1, AREA_HOST, "GB/s", HIGHER_IS_BETTER,
                  "Copying memory from malloc to the device."},
                 {"transfer.to_host_pageable", 1, AREA_HOST, "GB/s", HIGHER_IS_BETTER,
                  "Copying from the device to memory from malloc."},
                 {"transfer.small", 1, AREA_LAUNCH, "us", LOWER_IS_BETTER,
                  "Copying 4 KiB of pinned memory to the device, and waiting for it."}}},
    {0},
};
