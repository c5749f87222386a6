/* Readings from simulated /proc and /sys trees. */
#include "tests/unit/tree.h"

#include "agent/os/machine.h"

static void put_cache(int cpu, const char *level, const char *size, const char *shared) {
    char *folder = text_format("sys/devices/system/cpu/cpu%d/cache/index%c", cpu, level[0]);
    put(folder, "level", level);
    put(folder, "size", size);
    put(folder, "shared_cpu_list", shared);
    free(folder);
}

TEST(nothing_is_made_up_where_the_files_are_missing) {
    new_root();
    assert_text(machine_cpu_model(root), "");
    assert_int_equal(machine_cache_bytes(root), 0);
    assert_int_equal(machine_available_bytes(root), UINT64_MAX);
}

TEST(the_cpu_model_is_the_kernels) {
    new_root();
    put("proc", "cpuinfo", "model\t\t: 2\nmodel name\t: AMD EPYC 9654  \nstepping\t: 1\n");
    assert_text(machine_cpu_model(root), "AMD EPYC 9654");
}

TEST(each_last_level_cache_counts_once) {
    new_root();
    for (int cpu = 0; cpu < 12; cpu++) {
        put_cache(cpu, "2\n", "1024K\n", cpu ? "1\n" : "0\n");
        put_cache(cpu, "3\n", "32768K\n", cpu < 10 ? "0-9\n" : "10-11\n");
    }
    assert_int_equal(machine_cache_bytes(root), 64 * MIB);
}

TEST(an_ancestors_cgroup_limit_bounds_free_memory) {
    new_root();
    put("proc", "meminfo", "MemFree: 1 kB\nMemAvailable:    8388608 kB\n");
    assert_int_equal(machine_available_bytes(root), 8 * GIB);
    put("proc/self", "cgroup", "0::/slurm/job\n");
    put("sys/fs/cgroup/slurm/job", "memory.max", "max\n");
    put("sys/fs/cgroup/slurm", "memory.max", "1000\n");
    put("sys/fs/cgroup/slurm", "memory.current", "700\n");
    put("sys/fs/cgroup/slurm", "memory.stat", "active_file 5\ninactive_file 200\n");
    assert_int_equal(machine_available_bytes(root), 500);
}

TEST(the_older_cgroup_layout_is_read_too) {
    new_root();
    put("proc/self", "cgroup", "5:cpu:/other\n4:memory:/\n");
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "1000\n");
    put("sys/fs/cgroup/memory", "memory.usage_in_bytes", "100\n");
    assert_int_equal(machine_available_bytes(root), 900);
}
