/* Lists and measures devices through workers, so that no driver can crash or hang this process. */
#pragma once

#include <jansson.h>

#include "agent/plan.h"

typedef struct {
    const char *state_folder; /* NULL if there is none */
    long long timeout_s;      /* for listing one driver's devices, and for each benchmark */
} Supervisor;

typedef struct {
    char *library;       /* its driver */
    json_t *description; /* the `device` of a run document */
} FoundDevice;

/* A device's place in the list is its index on the command line. */
typedef struct {
    FoundDevice *devices;
    size_t count;
    size_t broken_drivers; /* each has been logged */
} Inventory;

/* Fails if there is no device at all. The caller frees the inventory either way. */
bool supervisor_discover(const Supervisor *supervisor, Inventory *inventory, Error *error);
void inventory_free(Inventory *inventory);

/* One result for each metric of the plan, whatever the driver does. The caller owns the array. */
json_t *supervisor_measure(const Supervisor *supervisor, const FoundDevice *device, const Plan *plan);
