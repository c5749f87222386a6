#include "agent/shared/reading.h"

const char *const QUANTITY_NAMES[QUANTITY_COUNT] = {"temperature_c",
                                                    "clock_mhz",
                                                    "memory_clock_mhz",
                                                    "power_w",
                                                    "pcie_width",
                                                    "pcie_generation",
                                                    "max_clock_mhz",
                                                    "max_memory_clock_mhz",
                                                    "memory_bus_bits",
                                                    "power_limit_w",
                                                    "pcie_max_width",
                                                    "pcie_max_generation",
                                                    "ecc_uncorrected",
                                                    "ecc_corrected",
                                                    "numa_node",
                                                    "memory_limit_gb_s",
                                                    "memory_share_percent",
                                                    "matrix_share_percent",
                                                    "users",
                                                    "busy_percent",
                                                    "total_bytes"};

const char *const THROTTLE_NAMES[THROTTLE_COUNT] = {"clock_setting", "power_cap", "hardware", "thermal",
                                                    "power_brake"};

Reading reading_empty(void) {
    Reading reading = {0};
    for (size_t i = 0; i < QUANTITY_COUNT; i++)
        reading.of[i] = NAN;
    return reading;
}

bool reading_has_number(const Reading *reading) {
    for (size_t i = 0; i < QUANTITY_COUNT; i++)
        if (!isnan(reading->of[i]))
            return true;
    return false;
}

void reading_set(Reading *reading, Quantity quantity, double value) {
    if (isfinite(value))
        reading->of[quantity] = value;
}

void reading_add_throttle(Reading *reading, Throttle throttle, bool is_active) {
    reading->known_throttles |= 1U << throttle;
    reading->active_throttles |= (unsigned)is_active << throttle;
}
