/* The devices of the whole fleet, as one pass of analysis reads them, and the histories of one metric at a
 * time. */
#pragma once

#include "server/analysis/cohorts.h"
#include "server/store/store.h"

typedef struct {
    int64_t id;
    size_t index;
} RosterEntry;

/* Starts as {0}, and is freed either way. */
typedef struct {
    Device *devices;
    size_t count;
    Cohorts cohorts;

    RosterEntry *by_id;
    Rows *rows;   /* holds the devices' texts */
    json_t *kept; /* holds their versions, readings and traits */
} Roster;

bool roster_load(Transaction *transaction, Roster *roster, Error *error);
void roster_free(Roster *roster);

/* NULL if it is retired. */
const Device *roster_find(const Roster *roster, int64_t id);

/* The cohort that the device is stored under; "" if none. */
const char *roster_stored_cohort(const Roster *roster, const Device *device);

/* The series of one measure, by cohort and then by device. Starts as {0}, and is freed either way. */
typedef struct {
    Series *series;
    size_t count;
    Moment *times;
    double *values;
    size_t areas[AREA_COUNT]; /* how many of the series name each */
} Histories;

bool roster_load_histories(Transaction *transaction, const Roster *roster, const char *measure,
                           Histories *histories, Error *error);
void histories_free(Histories *histories);
