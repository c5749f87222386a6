#include "agent/worker/verification/digests.h"

bool digests_create(Rig *rig, size_t most_items, Digests *digests, Error *error) {
    size_t size_bytes = most_items * sizeof(uint32_t);
    *digests = (Digests){.rig = rig, .found = rig_pageable(rig, size_bytes)};
    return rig_buffer(rig, size_bytes, &digests->buffer, error) && digests_reset(digests, most_items, error);
}

bool digests_reset(Digests *digests, size_t items, Error *error) {
    digests->count = items;
    return rig_zero(digests->rig, digests->buffer, items * sizeof(uint32_t), error);
}

bool digests_read(Digests *digests, Error *error) {
    return rig_read(digests->rig, digests->buffer, 0, digests->count * sizeof(uint32_t), digests->found,
                    error);
}

bool digests_check(const Digests *digests, const uint32_t *expected, size_t period, size_t launches,
                   Error *error) {
    for (size_t i = 0, phase = 0; i < digests->count; i++, phase = phase + 1 < period ? phase + 1 : 0)
        if (digests->found[i] != (uint32_t)launches * expected[phase])
            return fail_wrong(error, "work-item %zu of %zu gave %08x in %zu launches, not %08x", i,
                              digests->count, digests->found[i], launches,
                              (uint32_t)launches * expected[phase]);
    return true;
}
