/* The devices of the fleet, or some of them, as one step of analysis reads them. */
#pragma once

#include "server/analysis/fleet.h"
#include "server/store/store.h"

/* Ids, as PostgreSQL reads an array. It starts as {0}, which is NULL there. */
void ids_add(Buffer *ids, int64_t id);

typedef struct {
    int64_t id;
    size_t index;
} DeviceIndex;

/* Starts as {0}, and is freed either way. Each device's `cohort` numbers the stored cohorts that are among
 * them. */
typedef struct {
    Device *devices;
    size_t count, cohorts;

    DeviceIndex *by_id;
    json_t *texts, *objects; /* hold what the devices point to, each only once */
} StoredFleet;

/* Of some hosts, or some devices; NULL is all. */
typedef struct {
    const char *hosts, *devices;
} Scope;

/* Without `in_full` the devices have no versions, readings, traits or machines. */
bool stored_fleet_load(Transaction *transaction, Scope scope, bool in_full, StoredFleet *fleet, Error *error);
void stored_fleet_free(StoredFleet *fleet);
#define auto_StoredFleet stored_fleet_free

/* NULL if it is retired, or out of the scope. */
const Device *stored_fleet_find(const StoredFleet *fleet, int64_t id);

/* A copy that lasts as long as the fleet. It takes NULL. */
const char *stored_fleet_keep(const StoredFleet *fleet, const char *text);

/* A time in PostgreSQL's binary form. */
#define STORED_TIME_BYTES 8
Moment stored_time(const char *bytes);
