/* The machine's devices, as a worker for each driver lists them. */
#pragma once

#include "agent/parent/supervisor/workers.h"

typedef struct {
    char *library; /* its driver */
    DeviceInfo info;
    /* NULL, unless this is how an earlier listing described the device, and its driver has failed since. */
    const char *fault;
    size_t index; /* among the devices of its driver */
} FoundDevice;

typedef struct {
    char *library, *fault;
} BrokenDriver;

/* A device's place in the list is its index on the command line. */
typedef struct {
    FoundDevice *items;
    size_t count;
    LIST_OF(BrokenDriver) broken; /* each has been logged */
} Inventory;

/* Fails if there is no device at all. The caller frees the inventory either way. */
bool inventory_take(const Supervisor *supervisor, Inventory *inventory, Error *error);

/* Adds a device at the end, unless it is there already. */
void inventory_add(Inventory *inventory, const char *library, const DeviceInfo *info, const char *fault);

/* Each once, as an array that the caller owns. */
json_t *inventory_models(const Inventory *inventory);

void inventory_free(Inventory *inventory);
#define auto_Inventory inventory_free
