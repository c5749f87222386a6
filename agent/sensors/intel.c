/* Intel GPUs, under the i915 or the xe driver. */
#include "agent/sensors/source.h"

/* The i915 driver's name, and the xe driver's. */
#define INTEL_FILE(i915, xe) "{drm/card*/gt/gt0/" i915 ",tile0/gt0/" xe "}"
#define INTEL_REASON(name)                                                                                   \
    INTEL_FILE("throttle_reason_" name, "freq0/throttle/reason_" name), 1, .method = THROTTLE_FLAG

static const Probe INTEL[] = {
    {TEMPERATURE_C, HWMON "temp1_input", .scale = 1e-3},
    {TEMPERATURE_C, HWMON "temp2_input", .scale = 1e-3},
    {TEMPERATURE_LIMIT_C, HWMON "temp2_crit", .scale = 1e-3},
    {MEMORY_TEMPERATURE_C, HWMON "temp3_input", .scale = 1e-3},
    {MEMORY_TEMPERATURE_LIMIT_C, HWMON "temp3_crit", .scale = 1e-3},
    {CLOCK_MHZ, INTEL_FILE("rps_act_freq_mhz", "freq0/act_freq"), .scale = 1},
    {MAX_CLOCK_MHZ, INTEL_FILE("rps_RP0_freq_mhz", "freq0/rp0_freq"), .scale = 1},
    {POWER_W, HWMON "energy1_input", 1e-6, .method = RATE},
    {POWER_W, HWMON "energy2_input", 1e-6, .method = RATE},
    {POWER_LIMIT_W, HWMON "power[12]_{max,cap}", .scale = 1e-6},
    {BUSY_PERCENT, INTEL_FILE("rc6_residency_ms", "gtidle/idle_residency_ms"), 0.1, .method = IDLE_RATE},
    {THROTTLE_POWER_CAP, INTEL_REASON("{pl1,pl2,pl4,vr_tdc}")},
    {THROTTLE_THERMAL, INTEL_REASON("{thermal,ratl,vr_thermalert}")},
    {THROTTLE_HARDWARE, INTEL_REASON("prochot")},
    {0},
};

static bool open_intel(Sensors *sensors) {
    if (sensors->pci_vendor != VENDOR_INTEL)
        return false;
    probes_add(&sensors->probes, sensors->pci_folder, INTEL);
    return true;
}

const SensorSource INTEL_SOURCE = {open_intel, NULL};
