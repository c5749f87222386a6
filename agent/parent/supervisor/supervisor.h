/* Lists and measures devices through workers, so that no driver can crash or hang this process. */
#pragma once

#include <jansson.h>

#include "agent/parent/supervisor/watch.h"
#include "agent/parent/run/plan.h"
#include "common/list.h"

typedef struct {
    const char *state_folder; /* NULL if there is none */
    long long timeout_s;      /* for listing one driver's devices, and for each benchmark */
    const char *root;         /* goes before /sys and /proc */
} Supervisor;

typedef struct {
    char *library;       /* its driver */
    json_t *description; /* the `device` of a run document */
    /* NULL, unless this is how an earlier listing described the device, and its driver has failed since. */
    const char *fault;
} FoundDevice;

typedef struct {
    char *library, *fault;
} BrokenDriver;

/* A device's place in the list is its index on the command line. */
typedef struct {
    FoundDevice *devices;
    size_t count;
    LIST_OF(BrokenDriver) broken; /* each has been logged */
} Inventory;

/* Fails if there is no device at all. The caller frees the inventory either way. */
bool supervisor_discover(const Supervisor *supervisor, Inventory *inventory, Error *error);

/* Adds a device at the end, unless it is there already. */
void inventory_add(Inventory *inventory, const char *library, json_t *description, const char *fault);
void inventory_free(Inventory *inventory);

/* One result for each metric of the plan, whatever the driver does. Those that the watch objects to are
 * skipped. The caller owns the array. */
json_t *supervisor_measure(const Supervisor *supervisor, const FoundDevice *device, const Plan *plan,
                           Watch *watch);
