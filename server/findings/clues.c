#include "server/findings/clues.h"

#include <stdio.h>

#include "common/text.h"
#include "server/analysis/readings.h"

/* Each is a reading under `share` of its maximum. The shares leave room for cards that hold their memory a
 * step below its top while they compute, and that reach their highest clock only in bursts. */
static const struct {
    ClueKind kind;
    Area area;
    const char *reading, *most, *name, *unit;
    double share;
} SHORTFALLS[] = {
    {CLUE_LINK, AREA_LINK, "pcie_width", "pcie_max_width", "link had", " lanes", 1},
    {CLUE_LINK, AREA_LINK, "pcie_generation", "pcie_max_generation", "link ran at generation", "", 1},
    {CLUE_MEMORY_CLOCK, AREA_MEMORY, "memory_clock_mhz", "max_memory_clock_mhz", "memory ran at", " MHz",
     0.85},
    {CLUE_CLOCK, AREA_COMPUTE, "clock_mhz", "max_clock_mhz", "cores ran at", " MHz", 0.6},
    {CLUE_CLOCK, AREA_MATRIX, "clock_mhz", "max_clock_mhz", "cores ran at", " MHz", 0.6},
};

Clue clues_find(const Finding *finding, const json_t *readings) {
    const Signal *lead = finding_lead(finding);
    unsigned areas = finding_slow_areas(finding),
             throttles = readings_throttles(json_object_get(readings, "throttle"));
    bool is_in_device =
        (areas & ~(1U << AREA_LINK | 1U << AREA_LAUNCH | 1U << AREA_HOST)) || lead->shape == SHAPE_THROTTLE;
    if (lead->kind == KIND_DRIVER_REGRESSION)
        return (Clue){0};
    if (is_in_device && (throttles & THROTTLE_BRAKE))
        return (Clue){CLUE_BRAKE, "the host's power brake held it back"};
    if (is_in_device && (throttles & THROTTLE_HEAT) && lead->shape != SHAPE_THROTTLE)
        return (Clue){CLUE_THROTTLE, "it was held back by heat or by the hardware"};
    if (is_in_device && text_equal(lead->trait, "power_limit_w")) {
        Clue clue = {CLUE_POWER_LIMIT, ""};
        snprintf(clue.text, sizeof clue.text, "its power limit was %.20s W", lead->trait_value);
        return clue;
    }
    for (size_t i = 0; i < COUNT_OF(SHORTFALLS); i++) {
        double value = readings_get(readings, SHORTFALLS[i].reading),
               most = readings_get(readings, SHORTFALLS[i].most);
        Clue clue = {SHORTFALLS[i].kind, ""};
        snprintf(clue.text, sizeof clue.text, "its %s %.6g of %.6g%s", SHORTFALLS[i].name, value, most,
                 SHORTFALLS[i].unit);
        if ((areas >> SHORTFALLS[i].area & 1) && value < SHORTFALLS[i].share * most)
            return clue;
    }
    if (!is_in_device && (areas >> AREA_LAUNCH & 1) &&
        text_equal(text_field(readings, "governor"), "powersave"))
        return (Clue){CLUE_GOVERNOR, "the host's CPU governor was powersave"};
    return (Clue){0};
}
