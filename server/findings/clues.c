#include "server/findings/clues.h"

#include <stdio.h>

#include "common/text.h"
#include "server/analysis/faults.h"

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
    {CLUE_POWER, AREA_COMPUTE, "clock_mhz", "max_clock_mhz", "cores ran at", " MHz", 0.6},
};

Clue clues_find(const Finding *finding, const json_t *readings) {
    const Signal *lead = finding_lead(finding);
    Area area = lead->shape == SHAPE_BELOW_LIMIT ? AREA_MEMORY : area_of(lead->metric);
    if (lead->kind != KIND_OUTLIER && lead->kind != KIND_REGRESSION && lead->shape != SHAPE_BELOW_LIMIT)
        return (Clue){0};
    if (area != AREA_LINK && faults_count_harmful_throttles(readings, "throttle") > 0)
        return (Clue){CLUE_THROTTLE, "it was held back by heat or by the hardware"};
    for (size_t i = 0; i < COUNT_OF(SHORTFALLS); i++) {
        double value = faults_reading(readings, SHORTFALLS[i].reading),
               most = faults_reading(readings, SHORTFALLS[i].most);
        Clue clue = {SHORTFALLS[i].kind, ""};
        snprintf(clue.text, sizeof clue.text, "its %s %.6g of %.6g%s", SHORTFALLS[i].name, value, most,
                 SHORTFALLS[i].unit);
        if (area == SHORTFALLS[i].area && value < SHORTFALLS[i].share * most)
            return clue;
    }
    if (area == AREA_LAUNCH && text_equal(text_field(readings, "governor"), "powersave"))
        return (Clue){CLUE_GOVERNOR, "the host's CPU governor was powersave"};
    return (Clue){0};
}
