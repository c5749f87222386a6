#include "agent/harness/tally.h"

#include <string.h>

#define TALLY_SLOTS 256

typedef uint32_t Slots[TALLY_SLOTS][TALLY_COUNTERS];

bool tally_create(Rig *rig, cl_mem *tally, Error *error) {
    return rig_buffer(rig, sizeof(Slots), tally, error) && tally_clear(rig, *tally, error);
}

bool tally_clear(Rig *rig, cl_mem tally, Error *error) {
    static const Slots ZEROS;
    return rig_write(rig, tally, sizeof ZEROS, ZEROS, error);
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
