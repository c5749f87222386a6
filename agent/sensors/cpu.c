/* The CPUs, of any vendor. */
#include "agent/sensors/source.h"

/* Reading a CPU's clock can interrupt it, so a few stand for all. */
#define MOST_CPUS 8
#define CPUS "sys/devices/system/cpu/cpu[0-9]*/"
#define RAPL "sys/class/powercap/intel-rapl:[0-9]/"

static const Probe CPU[] = {
    {TEMPERATURE_C, "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, .chip = "coretemp"},
    {TEMPERATURE_C, "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, .chip = "k10temp"},
    {TEMPERATURE_C, "sys/class/" HWMON "temp1_input", 1e-3, HIGHEST, .chip = "cpu_thermal"},
    {TEMPERATURE_LIMIT_C, "sys/class/" HWMON "temp1_crit", 1e-3, HIGHEST, .chip = "coretemp"},
    {CLOCK_MHZ, CPUS "cpufreq/scaling_cur_freq", 1e-3, AVERAGE, .most_files = MOST_CPUS},
    {MAX_CLOCK_MHZ, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq", .scale = 1e-3},
    {POWER_W, RAPL "energy_uj", 1e-6, RATE, .chip = "package"},
    {POWER_LIMIT_W, RAPL "constraint_0_power_limit_uw", 1e-6, TOTAL, .chip = "package"},
    {ECC_UNCORRECTED, "sys/devices/system/edac/mc/mc*/ue_count", 1, .method = TOTAL},
    {ECC_CORRECTED, "sys/devices/system/edac/mc/mc*/ce_count", 1, .method = TOTAL},
    {THROTTLE_THERMAL, CPUS "thermal_throttle/package_throttle_count", 1, THROTTLE_COUNTER,
     .most_files = MOST_CPUS},
    {0},
};

static bool open_cpu(Sensors *sensors) {
    if (sensors->device->type != DEVICE_CPU)
        return false;
    probes_add(&sensors->probes, sensors->root, CPU);
    return true;
}

const SensorSource CPU_SOURCE = {open_cpu, NULL};
