/* What tells a group of devices from the rest of its cohort.
 *
 * A device's `traits` are its driver, firmware, part_number, pci_address and a few settings, the fields of
 * its latest run's context, and its host's labels as "label KEY". Its uid is the trait "slot". */
#pragma once

#include "server/analysis/fleet.h"

/* Starts as {0}, which is none. */
typedef struct {
    const char *name;
    const char *host_type; /* for a slot: the label of the hosts on which it is meant, if not on all */
    json_t *values;        /* those that the group has, as keys */
    bool is_slot;
    bool is_of_card; /* and so a device without it has no reason to be in the group */
} Trait;

/* "" if the device has no such trait. */
const char *trait_value(const Device *device, const char *name);

/* The first trait that nearly all members have, and nearly no other device. `first`, if not NULL, is tried
 * right after the slot. The caller frees it. */
Trait traits_find(const Devices *devices, const bool *is_member, const char *first);
void trait_free(Trait *trait);

bool trait_covers(const Trait *trait, const Device *device);
