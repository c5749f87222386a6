/* The devices of the whole fleet, as one pass of analysis reads them, and the histories of one metric at a
 * time. */
#pragma once

#include "server/analysis/cohorts.h"
#include "server/store/store.h"

typedef struct {
    int64_t id;
    size_t index;
} DeviceIndex;

/* Starts as {0}, and is freed either way. */
typedef struct {
    Device *devices;
    size_t count;
    Cohorts cohorts;

    DeviceIndex *by_id;
    Rows *rows;   /* holds the devices' texts */
    json_t *kept; /* holds their versions, readings and traits */
} StoredFleet;

bool stored_fleet_load(Transaction *transaction, StoredFleet *fleet, Error *error);
void stored_fleet_free(StoredFleet *fleet);

/* NULL if it is retired. */
const Device *stored_fleet_find(const StoredFleet *fleet, int64_t id);

/* The cohort that the device is stored under; "" if none. */
const char *stored_fleet_cohort(const StoredFleet *fleet, const Device *device);

/* The series of one measure, by cohort and then by device. Starts as {0}, and is freed either way. */
typedef struct {
    Series *series;
    size_t count;
    Moment *times;
    double *values;
    size_t areas[AREA_COUNT]; /* how many of the series name each */
} Histories;

bool stored_fleet_load_histories(Transaction *transaction, const StoredFleet *fleet, const char *measure,
                                 Histories *histories, Error *error);
void histories_free(Histories *histories);
#define auto_Histories histories_free
