/* What a device's sensors say at one moment, or over a whole run. docs/health.md explains each quantity. */
#pragma once

#include <math.h>

#include "agent/shared/label.h"

typedef enum {
    TEMPERATURE_C,
    CLOCK_MHZ,
    MEMORY_CLOCK_MHZ,
    POWER_W,
    PCIE_WIDTH,
    PCIE_GENERATION,
    MAX_CLOCK_MHZ,
    MAX_MEMORY_CLOCK_MHZ,
    MEMORY_BUS_BITS,
    POWER_LIMIT_W,
    PCIE_MAX_WIDTH,
    PCIE_MAX_GENERATION,
    ECC_UNCORRECTED,
    ECC_CORRECTED,
    NUMA_NODE,
    MEMORY_LIMIT_GB_S, /* this and the next two are worked out for a run */
    MEMORY_SHARE_PERCENT,
    MATRIX_SHARE_PERCENT,
    USERS, /* processes that compute on the device; this and the later ones are for the agent's own use */
    BUSY_PERCENT,
    TOTAL_BYTES,
    QUANTITY_COUNT,
} Quantity;

/* Why a clock is held down. */
typedef enum {
    THROTTLE_CLOCK_SETTING,
    THROTTLE_POWER_CAP,
    THROTTLE_HARDWARE,
    THROTTLE_THERMAL,
    THROTTLE_POWER_BRAKE,
    THROTTLE_COUNT,
} Throttle;

extern const char *const QUANTITY_NAMES[QUANTITY_COUNT], *const THROTTLE_NAMES[THROTTLE_COUNT];

typedef struct {
    double of[QUANTITY_COUNT];                  /* NAN where there is none */
    unsigned known_throttles, active_throttles; /* a bit for each */
    Label governor, firmware, part_number;      /* blank where there is none */
} Reading;

Reading reading_empty(void);
bool reading_has_number(const Reading *reading);

/* A value that is not finite is no reading, and changes nothing. */
void reading_set(Reading *reading, Quantity quantity, double value);
void reading_add_throttle(Reading *reading, Throttle throttle, bool is_active);
