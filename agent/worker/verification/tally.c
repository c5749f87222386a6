#include "agent/worker/verification/tally.h"

#include <string.h>

#define TALLY_SLOTS 256

typedef uint32_t Slots[TALLY_SLOTS][TALLY_COUNTERS];

bool tally_create(Rig *rig, cl_mem *tally, Error *error) {
    return rig_buffer(rig, sizeof(Slots), tally, error) && tally_clear(rig, *tally, error);
}

bool tally_clear(Rig *rig, cl_mem tally, Error *error) {
    return rig_zero(rig, tally, sizeof(Slots), error);
}

bool tally_read(Rig *rig, cl_mem tally, uint32_t counters[TALLY_COUNTERS], Error *error) {
    Slots slots = {0};
    memset(counters, 0, sizeof slots[0]);
    if (!rig_read(rig, tally, 0, sizeof slots, slots, error))
        return false;
    for (size_t slot = 0; slot < TALLY_SLOTS; slot++)
        for (size_t counter = 0; counter < TALLY_COUNTERS; counter++)
            counters[counter] += slots[slot][counter];
    return true;
}

bool tally_check_launches(Rig *rig, cl_mem tally, size_t launches, Error *error) {
    uint32_t counters[TALLY_COUNTERS];
    return tally_read(rig, tally, counters, error) &&
           (counters[TALLY_WITNESS] == launches ||
            fail_wrong(error, "%u of %zu launches ran to their end", counters[TALLY_WITNESS], launches));
}
