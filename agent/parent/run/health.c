#include "agent/parent/run/health.h"

#include "agent/parent/run/limits.h"

/* A link and a clock take a moment to come up, and would pass for degraded. */
#define LEAST_LOADED_READINGS 3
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
    {0.5, CLOCK_MHZ, MAX_CLOCK_MHZ},
    {0.5, MEMORY_CLOCK_MHZ, MAX_MEMORY_CLOCK_MHZ},
    {1, POWER_W, POWER_W},
    {1, PCIE_WIDTH, PCIE_MAX_WIDTH},
    {1, PCIE_GENERATION, PCIE_MAX_GENERATION},
};

static double tenths(double value) {
    return round(10 * value) / 10;
}

static double quantile_of(const Readings *readings, Quantity quantity, double quantile) {
    AUTO_FREE Numbers values = {0};
    for (size_t i = 0; i < readings->count; i++)
        if (!isnan(readings->items[i].of[quantity]))
            list_add(&values, readings->items[i].of[quantity]);
    return values.count >= LEAST_LOADED_READINGS ? stats_quantile(values.items, values.count, quantile) : NAN;
}

static void set_throttles(const Readings *loaded, Reading *health) {
    health->known_throttles =
        loaded->count >= LEAST_LOADED_READINGS ? loaded->items[loaded->count - 1].known_throttles : 0;
    health->active_throttles = 0;
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++) {
        size_t active = 0;
        for (size_t i = 0; i < loaded->count; i++)
            active += loaded->items[i].active_throttles >> throttle & 1;
        if (active >= LEAST_THROTTLED_READINGS && (double)active >= THROTTLED_SHARE * (double)loaded->count)
            health->active_throttles |= health->known_throttles & 1U << throttle;
    }
}

void health_summarise(const Readings *loaded, const Reading *last, Run *run) {
    Reading *health = &run->health;
    *health = *last;
    for (size_t i = 0; i < COUNT_OF(UNDER_LOAD); i++) {
        Quantity quantity = UNDER_LOAD[i].quantity, most = UNDER_LOAD[i].most;
        health->of[quantity] = tenths(quantile_of(loaded, quantity, UNDER_LOAD[i].quantile));
        if (health->of[quantity] > health->of[most])
            health->of[most] = NAN;
    }
    set_throttles(loaded, health);
    limits_add_shares(last, run);
}
