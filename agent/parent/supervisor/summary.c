#include "agent/parent/supervisor/summary.h"

#include "agent/shared/reading.h"
#include "common/list.h"
#include "common/stats.h"
#include "common/text.h"

/* A link and a clock take a moment to come up, and would pass for degraded. */
#define LEAST_LOADED_SAMPLES 3
/* A hardware slowdown shows for an instant whenever the clock changes. */
#define THROTTLED_SHARE 0.1
#define LEAST_THROTTLED_SAMPLES 2
/* With less of the card's memory the device is a slice of it, and has a slice of the bus. */
#define WHOLE_CARD_SHARE 0.8
/* Beyond this the limit is wrong, or the buffer lay in a cache. */
#define MOST_SHARE_PERCENT 105

static const struct {
    const char *name;
    double quantile;
    /* Left out if the reading passes it: a virtual machine's slot may claim less than the link behind it
     * does, and newer AMD cards list only some of their clocks. */
    const char *most;
} UNDER_LOAD[] = {
    {"temperature_c", 1, NULL},
    {"clock_mhz", 0.5, "max_clock_mhz"},
    {"memory_clock_mhz", 0.5, "max_memory_clock_mhz"},
    {"power_w", 1, NULL},
    {"pcie_width", 1, "pcie_max_width"},
    {"pcie_generation", 1, "pcie_max_generation"},
};

static const char *const AT_THE_END[] = {"max_clock_mhz",   "max_memory_clock_mhz",
                                         "memory_bus_bits", "power_limit_w",
                                         "pcie_max_width",  "pcie_max_generation",
                                         "ecc_uncorrected", "ecc_corrected",
                                         "numa_node",       "governor",
                                         "firmware",        "part_number"};

static double tenths(double value) {
    return round(10 * value) / 10;
}

static double quantile_of(const json_t *samples, const char *name, double quantile) {
    Numbers values = {0};
    for (size_t i = 0; i < json_array_size(samples); i++)
        if (!isnan(sample_get(json_array_get(samples, i), name)))
            list_add(&values, sample_get(json_array_get(samples, i), name));
    double value =
        values.count >= LEAST_LOADED_SAMPLES ? stats_quantile(values.items, values.count, quantile) : NAN;
    free(values.items);
    return value;
}

static void add_throttles(const json_t *samples, json_t *health) {
    size_t count = json_array_size(samples);
    json_t *known = json_object_get(json_array_get(samples, count - 1), "throttle"), *state = NULL;
    const char *reason = NULL;
    if (!known || count < LEAST_LOADED_SAMPLES)
        return;
    json_t *reasons = json_array();
    json_object_foreach (known, reason, state) {
        size_t active = 0;
        for (size_t i = 0; i < count; i++)
            active += json_is_true(
                json_object_get(json_object_get(json_array_get(samples, i), "throttle"), reason));
        if (active >= LEAST_THROTTLED_SAMPLES && (double)active >= THROTTLED_SHARE * (double)count)
            json_array_append_new(reasons, json_string(reason));
    }
    json_object_set_new(health, "throttle", reasons);
}

json_t *summary_of_samples(const json_t *loaded, const json_t *last) {
    json_t *health = json_object();
    for (size_t i = 0; i < COUNT_OF(UNDER_LOAD); i++)
        sample_set(health, UNDER_LOAD[i].name,
                   tenths(quantile_of(loaded, UNDER_LOAD[i].name, UNDER_LOAD[i].quantile)));
    add_throttles(loaded, health);
    for (size_t i = 0; i < COUNT_OF(AT_THE_END); i++)
        if (json_object_get(last, AT_THE_END[i]))
            json_object_set(health, AT_THE_END[i], json_object_get(last, AT_THE_END[i]));
    for (size_t i = 0; i < COUNT_OF(UNDER_LOAD); i++)
        if (UNDER_LOAD[i].most &&
            sample_get(health, UNDER_LOAD[i].name) > sample_get(health, UNDER_LOAD[i].most))
            json_object_del(health, UNDER_LOAD[i].most);
    return health;
}

void summary_add_shares(const json_t *last, const json_t *device, json_t *health, json_t *results) {
    static const char *const STREAMING[] = {"memory.read", "memory.write", "memory.copy", "memory.triad",
                                            NULL};
    /* NVML gives every kind of memory the clock at which it makes two transfers a cycle. */
    double limit =
        2 * sample_get(last, "max_memory_clock_mhz") * sample_get(last, "memory_bus_bits") / 8 / 1000;
    if (!(limit > 0) ||
        !(sample_get(device, "memory_bytes") >= WHOLE_CARD_SHARE * sample_get(last, "total_bytes")))
        return;
    sample_set(health, "memory_limit_gb_s", tenths(limit));
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *result = json_array_get(results, i);
        int place = text_index(text_field(result, "metric"), STREAMING);
        double share = tenths(100 * sample_get(result, "value") / limit);
        if (place < 0 || !(share <= MOST_SHARE_PERCENT))
            continue;
        result_add_fact(result, "share_of_limit_percent", share);
        if (place == 0)
            sample_set(health, "memory_share_percent", share);
    }
}
