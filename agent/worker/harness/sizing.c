#include "agent/worker/harness/sizing.h"

/* A GPU's real caches cannot be asked for, but they are under 1% of its memory. With a seventh a buffer,
 * three buffers leave over half free; and no common memory size lies near a step of the rounding. */
#define GPU_MEMORY_SHARE 7
#define INTEGRATED_MEMORY_SHARE 14 /* its "memory" is the host's */
#define GPU_MOST_BYTES (4 * GIB)   /* 70 times the largest L2 measured */
#define ASSUMED_MEMORY_BYTES (256 * MIB)

#define CPU_LEAST_BYTES (512 * MIB)
#define CPU_MOST_BYTES (8 * GIB) /* a word's index has 32 bits */
#define CPU_CACHE_MULTIPLE 8     /* for all buffers together */
#define ASSUMED_CACHE_BYTES (32 * MIB)

/* With all buffers together below this multiple of the caches, hits would inflate the reading. */
#define LEAST_CACHE_MULTIPLE 4

static uint64_t power_of_two_within(uint64_t limit) {
    uint64_t bytes = MIB;
    while (bytes <= limit / 2)
        bytes *= 2;
    return bytes;
}

static uint64_t wanted_bytes(const Capacity *capacity, unsigned buffer_count, uint64_t memory_bytes,
                             uint64_t cache_bytes) {
    if (capacity->is_cpu) {
        uint64_t least = max_u64(CPU_LEAST_BYTES, CPU_CACHE_MULTIPLE * cache_bytes / buffer_count);
        return power_of_two_within(min_u64(2 * least - 1, CPU_MOST_BYTES));
    }
    uint64_t share = capacity->shares_host_memory ? INTEGRATED_MEMORY_SHARE : GPU_MEMORY_SHARE;
    return power_of_two_within(min_u64(memory_bytes / share, GPU_MOST_BYTES));
}

static uint64_t memory_of(const Capacity *capacity) {
    return capacity->memory_bytes ? capacity->memory_bytes : ASSUMED_MEMORY_BYTES;
}

static uint64_t device_room_for(const Capacity *capacity, unsigned buffer_count) {
    /* OpenCL promises a quarter of the memory in one allocation. */
    uint64_t allocation =
        capacity->max_allocation_bytes ? capacity->max_allocation_bytes : memory_of(capacity) / 4;
    return min_u64(allocation, memory_of(capacity) / 4 * 3 / buffer_count);
}

static uint64_t launch_room_for(const Capacity *capacity, unsigned buffer_count) {
    return capacity->launch_bytes ? capacity->launch_bytes / buffer_count : UINT64_MAX;
}

bool sizing_fit(const Capacity *capacity, unsigned device_count, unsigned host_count, uint64_t *size_bytes,
                Error *error) {
    uint64_t room = min_u64(device_room_for(capacity, device_count), launch_room_for(capacity, device_count));
    *size_bytes = min_u64(*size_bytes, power_of_two_within(room));
    uint64_t host_bytes = *size_bytes * (host_count + (capacity->shares_host_memory ? device_count : 0));
    return host_bytes <= capacity->host_available_bytes / 2 ||
           fail_as(error, ERROR_UNAVAILABLE,
                   "it needs %zu MiB of host memory, over half of the %zu MiB that is free",
                   (size_t)(host_bytes / MIB), (size_t)(capacity->host_available_bytes / MIB));
}

bool sizing_choose(const Capacity *capacity, unsigned buffer_count, Sizing *sizing, Error *error) {
    uint64_t memory = memory_of(capacity), device_room = device_room_for(capacity, buffer_count);
    uint64_t cache = capacity->host_cache_bytes ? capacity->host_cache_bytes : ASSUMED_CACHE_BYTES;
    uint64_t host_room =
        capacity->shares_host_memory ? capacity->host_available_bytes / 2 / buffer_count : UINT64_MAX;
    if (capacity->chosen_bytes) {
        *sizing =
            (Sizing){capacity->chosen_bytes, "The buffer size was set by hand; a small one measures caches."};
        uint64_t room = min_u64(device_room, host_room);
        return capacity->chosen_bytes <= room ||
               fail_as(error, ERROR_UNAVAILABLE,
                       "--buffer-mib is too large: there is room for %zu MiB a buffer", (size_t)(room / MIB));
    }
    uint64_t usual =
        min_u64(wanted_bytes(capacity, buffer_count, memory, cache), power_of_two_within(device_room));
    uint64_t paced = power_of_two_within(launch_room_for(capacity, buffer_count));
    bool is_paced = paced < usual;
    usual = min_u64(usual, paced);
    *sizing = (Sizing){.buffer_bytes = min_u64(usual, power_of_two_within(host_room))};
    bool near_caches = sizing->buffer_bytes * buffer_count < LEAST_CACHE_MULTIPLE * cache;
    if (sizing->buffer_bytes < usual && near_caches)
        return fail_as(error, ERROR_UNAVAILABLE,
                       "only %zu MiB of host memory is free, too little to measure beyond %zu MiB of caches",
                       (size_t)(capacity->host_available_bytes / MIB), (size_t)(cache / MIB));
    if (sizing->buffer_bytes < usual)
        sizing->caveat = "The buffers are smaller than usual because host memory is short.";
    else if (is_paced)
        sizing->caveat =
            "The device is slow or busy, so its buffers were made smaller to stay clear of a watchdog.";
    else if (capacity->is_cpu && near_caches)
        sizing->caveat = "The device has little memory beside its caches, which may raise the reading.";
    return true;
}
