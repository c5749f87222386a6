#include "server/analysis/readings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/faults.h"
#include "common/text.h"

#define MOST_ERRORS 4e9 /* a counter that cannot be read has all of its 32 or 64 bits set */

/* A gauge differs from run to run. Some cards give 0 for one that they lack. */
static const struct {
    const char *name;
    double least, most;
    bool is_gauge;
} POSSIBLE[] = {
    {"temperature_c", 1, 150, true},          {"power_w", 0, 5000, true},
    {"power_limit_w", 0, 5000, true},         {"clock_mhz", 0, 10000, true},
    {"memory_clock_mhz", 0, 30000, true},     {"pcie_width", 1, 32, false},
    {"pcie_max_width", 1, 32, false},         {"pcie_generation", 1, 8, false},
    {"pcie_max_generation", 1, 8, false},     {"ecc_uncorrected", 0, MOST_ERRORS, false},
    {"ecc_corrected", 0, MOST_ERRORS, false}, {"memory_temperature_c", 1, 150, true},
};

static double number_of(const json_t *reading) {
    const char *text = json_string_value(reading);
    char *end = NULL;
    if (!text)
        return json_is_number(reading) ? json_number_value(reading) : NAN;
    double number = strtod(text, &end);
    return end > text && !*end && isfinite(number) ? number : NAN;
}

double readings_get(const json_t *readings, const char *name) {
    double value = number_of(json_object_get(readings, name));
    for (size_t i = 0; !isnan(value) && i < COUNT_OF(POSSIBLE); i++)
        if (text_equal(POSSIBLE[i].name, name) &&
            (value < POSSIBLE[i].least || value > POSSIBLE[i].most || (POSSIBLE[i].is_gauge && value == 0)))
            return NAN;
    return value;
}

const char *readings_find_impossible(const json_t *readings, double *value) {
    for (size_t i = 0; i < COUNT_OF(POSSIBLE); i++) {
        *value = number_of(json_object_get(readings, POSSIBLE[i].name));
        if (*value < POSSIBLE[i].least || *value > POSSIBLE[i].most)
            return POSSIBLE[i].name;
    }
    return NULL;
}

unsigned readings_throttles(const json_t *throttle) {
    static const struct {
        const char *name;
        Throttle bit;
    } REASONS[] = {{"thermal", THROTTLE_HEAT},
                   {"hardware", THROTTLE_HEAT},
                   {"power_brake", THROTTLE_BRAKE},
                   {"power_cap", THROTTLE_CAP},
                   {"clock_setting", THROTTLE_SETTING}};
    AUTO_FREE char *text = json_dumps(throttle, JSON_ENCODE_ANY);
    unsigned bits = 0;
    for (size_t i = 0; text && i < COUNT_OF(REASONS); i++)
        bits |= strcasestr(text, REASONS[i].name) ? REASONS[i].bit : 0U;
    return bits;
}

json_t *readings_wanted(void) {
    json_t *wanted = json_pack("[{ss} {ss si sf} {ss si sf}]", "name", "throttle", "name",
                               "memory_share_percent", "low", LEAST_SHARE_PERCENT, "high", 1e30, "name",
                               "matrix_share_percent", "low", LEAST_SHARE_PERCENT, "high", 1e30);
    for (size_t i = 0; i < COUNT_OF(POSSIBLE); i++)
        json_array_append_new(wanted, POSSIBLE[i].is_gauge
                                          ? json_pack("{ss sf sf}", "name", POSSIBLE[i].name, "low",
                                                      POSSIBLE[i].least, "high", POSSIBLE[i].most)
                                          : json_pack("{ss}", "name", POSSIBLE[i].name));
    for (const char *const *name = NAMES("temperature_margin_c", "memory_temperature_margin_c", "nvlinks_up");
         *name; name++)
        json_array_append_new(wanted, json_pack("{ss}", "name", *name));
    for (const FaultFlag *flag = FAULT_FLAGS; flag->metric; flag++)
        json_array_append_new(wanted, json_pack("{ss}", "name", faults_reading_of(flag->metric)));
    for (const FaultCounter *counter = FAULT_COUNTERS; counter->metric; counter++) {
        const char *name = faults_reading_of(counter->metric);
        json_array_append_new(wanted, json_pack("{ss+}", "name", name, RISE_SUFFIX));
        if (counter > FAULT_COUNTERS) /* the first is among the possible ones */
            json_array_append_new(wanted, json_pack("{ss}", "name", name));
    }
    return wanted;
}
