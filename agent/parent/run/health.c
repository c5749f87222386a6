#include "agent/parent/run/health.h"

#include <string.h>

#include "agent/parent/run/limits.h"

/* For a GPU that names no limit of its own. */
#define USUAL_TEMPERATURE_LIMIT_C 90
#define USUAL_MEMORY_TEMPERATURE_LIMIT_C 95
/* A hardware slowdown shows for an instant whenever the clock changes. */
#define THROTTLED_SHARE 0.1
#define LEAST_THROTTLED_READINGS 2

static const struct {
    double quantile;
    Quantity quantity;
    /* Left out if the reading passes it: a virtual machine's slot may claim less than the link behind it
     * does, and newer AMD cards list only some of their clocks. The quantity itself if it has none. */
    Quantity most;
} UNDER_LOAD[] = {
    {1, TEMPERATURE_C, TEMPERATURE_C},
    {1, MEMORY_TEMPERATURE_C, MEMORY_TEMPERATURE_C},
    {0.5, CLOCK_MHZ, MAX_CLOCK_MHZ},
    {0.5, MEMORY_CLOCK_MHZ, MAX_MEMORY_CLOCK_MHZ},
    {1, POWER_W, POWER_W},
    {1, PCIE_WIDTH, PCIE_MAX_WIDTH},
    {1, PCIE_GENERATION, PCIE_MAX_GENERATION},
};

double health_tenths(double value) {
    return round(10 * value) / 10;
}

static double quantile_of(const Readings *readings, Quantity quantity, double quantile) {
    AUTO_FREE Numbers values = {0};
    for (size_t i = 0; i < readings->count; i++)
        if (!isnan(readings->items[i].of[quantity]))
            list_add(&values, readings->items[i].of[quantity]);
    return values.count >= READINGS_FOR_SUMMARY ? stats_quantile(values.items, values.count, quantile) : NAN;
}

static void set_throttles(const Readings *loaded, Reading *health) {
    health->known_throttles =
        loaded->count >= READINGS_FOR_SUMMARY ? loaded->items[loaded->count - 1].known_throttles : 0;
    health->active_throttles = 0;
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        size_t active = 0;
        for (size_t i = 0; i < loaded->count; i++)
            active += loaded->items[i].active_throttles >> throttle & 1;
        if (active >= LEAST_THROTTLED_READINGS && (double)active >= THROTTLED_SHARE * (double)loaded->count)
            health->active_throttles |= health->known_throttles & 1U << throttle;
    }
}

void health_add_margins(DeviceType type, Reading *reading) {
    const double *of = reading->of;
    double limit = isnan(of[TEMPERATURE_LIMIT_C]) && type != DEVICE_CPU ? USUAL_TEMPERATURE_LIMIT_C
                                                                        : of[TEMPERATURE_LIMIT_C];
    double memory_limit = isnan(of[MEMORY_TEMPERATURE_LIMIT_C]) ? USUAL_MEMORY_TEMPERATURE_LIMIT_C
                                                                : of[MEMORY_TEMPERATURE_LIMIT_C];
    reading->of[TEMPERATURE_MARGIN_C] = ceil(limit - of[TEMPERATURE_C]);
    reading->of[MEMORY_TEMPERATURE_MARGIN_C] = ceil(memory_limit - of[MEMORY_TEMPERATURE_C]);
}

void health_add_rises(const Reading *earlier, Reading *reading) {
    reading->usual_nvlinks_up = fmax(reading->usual_nvlinks_up, earlier->of[NVLINKS_UP]);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        reading->rises[i] =
            fmax(reading->rises[i], reading->of[FIRST_COUNTER + i] - earlier->of[FIRST_COUNTER + i]);
}

void health_add_faults(const Reading *later, DeviceType type, Reading *health) {
    for (Quantity quantity = ECC_UNCORRECTED; quantity < FIRST_COUNTER + COUNTER_COUNT; quantity++)
        health->of[quantity] = fmax(health->of[quantity], later->of[quantity]);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        health->rises[i] = fmax(fmax(health->rises[i], later->rises[i]), health->rises[i] + later->rises[i]);
    if (later->xids[0])
        memcpy(health->xids, later->xids, sizeof health->xids);
    health->of[NVLINKS_UP] = fmin(health->of[NVLINKS_UP], later->of[NVLINKS_UP]);
    health->of[TEMPERATURE_C] = fmax(health->of[TEMPERATURE_C], later->of[TEMPERATURE_C]);
    health->of[MEMORY_TEMPERATURE_C] =
        fmax(health->of[MEMORY_TEMPERATURE_C], later->of[MEMORY_TEMPERATURE_C]);
    health_add_margins(type, health);
}

static Reading summarise(const Readings *loaded, const Reading *last, DeviceType type) {
    Reading summary = *last, *health = &summary;
    for (size_t i = 0; i < COUNT_OF(UNDER_LOAD); i++) {
        Quantity quantity = UNDER_LOAD[i].quantity, most = UNDER_LOAD[i].most;
        health->of[quantity] = health_tenths(quantile_of(loaded, quantity, UNDER_LOAD[i].quantile));
        if (health->of[quantity] > health->of[most])
            health->of[most] = NAN;
    }
    set_throttles(loaded, health);
    health_add_margins(type, health);
    return summary;
}

void health_summarise(const Readings *loaded, const Reading *last, Run *run) {
    run->health = summarise(loaded, last, run->device.type);
    limits_add_shares(last, run);
}

Reading health_at_rest(const Readings *latest, DeviceType type) {
    Reading health = summarise(latest, &latest->items[latest->count - 1], type);
    health.of[PCIE_GENERATION] = health.of[CLOCK_MHZ] = health.of[MEMORY_CLOCK_MHZ] = NAN;
    return health;
}
