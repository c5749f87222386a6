#include "tests/unit/unit.h"

#include "agent/worker/harness/sizing.h"

static Sizing sizing;
static Error error;

static uint64_t mib_for(Capacity capacity, unsigned buffers) {
    return sizing_choose(&capacity, buffers, &sizing, &error) ? sizing.buffer_bytes / MIB : 0;
}

static Capacity gpu(uint64_t memory_mib) {
    return (Capacity){.memory_bytes = memory_mib * MIB, .max_allocation_bytes = memory_mib * MIB / 4};
}

static Capacity cpu(uint64_t cache_mib, uint64_t available_mib) {
    return (Capacity){true, true, 100 * GIB, 32 * GIB, cache_mib * MIB, available_mib * MIB, 0, 0};
}

TEST(a_gpus_buffers_follow_its_memory_up_to_4_gib) {
    assert_int_equal(mib_for(gpu(256), 3), 32);
    assert_int_equal(mib_for(gpu(8192), 3), 1024);
    assert_int_equal(mib_for(gpu(143771), 3), 4096);
    assert_null(sizing.caveat);
}

TEST(siblings_with_and_without_ecc_get_one_size) {
    assert_int_equal(mib_for(gpu(24564), 3), 2048);
    assert_int_equal(mib_for(gpu(23028), 3), 2048);
}

TEST(a_driver_that_gives_no_limits_gets_small_buffers) {
    assert_int_equal(mib_for((Capacity){0}, 3), 32);
}

TEST(the_allocation_limit_holds) {
    assert_int_equal(mib_for((Capacity){.memory_bytes = 16 * GIB, .max_allocation_bytes = 1000 * MIB}, 1),
                     512);
}

TEST(a_cpus_buffers_add_up_to_eight_times_its_real_caches) {
    assert_int_equal(mib_for(cpu(32, 90000), 3), 512);
    assert_int_equal(mib_for(cpu(64, 90000), 1), 512);
    assert_int_equal(mib_for(cpu(300, 90000), 1), 4096);
    assert_int_equal(mib_for(cpu(300, 90000), 3), 1024);
}

TEST(short_host_memory_shrinks_the_buffers_with_a_caveat) {
    assert_int_equal(mib_for(cpu(32, 1000), 3), 128);
    assert_non_null(sizing.caveat);
}

TEST(buffers_that_would_sit_in_the_caches_are_refused) {
    assert_int_equal(mib_for(cpu(300, 1000), 3), 0);
    assert_int_equal(error.kind, ERROR_UNAVAILABLE);
}

TEST(a_cpu_device_of_256_mib_is_measured_with_a_caveat) {
    assert_int_equal(mib_for((Capacity){true, true, 256 * MIB, 64 * MIB, 32 * MIB, 8 * GIB, 0, 0}, 1), 64);
    assert_non_null(sizing.caveat);
}

TEST(a_chosen_size_is_used_or_refused_but_never_changed) {
    Capacity capacity = gpu(256);
    capacity.chosen_bytes = 64 * MIB;
    assert_int_equal(mib_for(capacity, 3), 64);
    capacity.chosen_bytes = 128 * MIB;
    assert_int_equal(mib_for(capacity, 3), 0);
}

TEST(a_slow_gpu_gets_buffers_that_one_short_launch_can_cover) {
    Capacity capacity = gpu(81920);
    uint64_t size_bytes = 512 * MIB;
    capacity.launch_bytes = 160 * MIB;
    assert_int_equal(mib_for(capacity, 3), 32);
    assert_non_null(strstr(sizing.caveat, "watchdog"));
    assert_true(sizing_fit(&capacity, 1, 0, &size_bytes, &error));
    assert_int_equal(size_bytes, 128 * MIB);
}

TEST(a_study_is_skipped_rather_than_shrunk_when_host_memory_is_short) {
    const Capacity capacity = cpu(32, 1000);
    uint64_t size_bytes = 128 * MIB;
    assert_true(sizing_fit(&capacity, 1, 2, &size_bytes, &error));
    assert_false(sizing_fit(&capacity, 2, 2, &size_bytes, &error));
    assert_int_equal(error.kind, ERROR_UNAVAILABLE);
}
