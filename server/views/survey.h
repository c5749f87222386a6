/* The places of the devices that pass a filter: what every view in this folder is made from. */
#pragma once

#include "server/analysis/places.h"
#include "server/store/store.h"

typedef struct {
    int64_t id, host_id;
    const char *host, *uid, *driver;
    const char *label; /* the value of the label that the filter's `split` names; "" if there is none */
} Surveyed;

/* One metric in one cohort. */
typedef struct {
    const char *cohort, *model, *platform, *description;
    int64_t compute_units, memory_bytes;
    Metric metric;
    bool knows_noise;
    double least_outlier;        /* the loss from which a device is one, as a fraction; 0 if none is judged */
    const char *places, *noises; /* see server/store/packing.h */
    size_t count;
} Board;

typedef struct {
    const Board *board;
    const Surveyed *device;
    Place place;
} Entry;

typedef struct {
    LIST_OF(Surveyed) devices; /* by id */
    LIST_OF(Board) boards;     /* by metric and method */
    const Surveyed **slots;    /* a hash table of the devices */
    size_t slot_mask;
    Moment from;
    Rows *device_rows, *board_rows;
} Survey;

/* The caller frees it either way. Descriptions cost a look-up each, and are "" without `describe`. */
bool survey_load(Store *store, const json_t *filter, bool describe, Survey *survey, Error *error);
void survey_free(Survey *survey);
#define auto_Survey survey_free

/* Where survey_next has got to. It starts as {0}. */
typedef struct {
    size_t board, index;
    const bool *picked; /* optional: for each device, whether to give its entries */
} Walk;

/* Gives the entries board by board; false after the last. */
bool survey_next(const Survey *survey, Walk *walk, Entry *entry);

/* "ok", "failed", "timeout" or "unsupported". */
const char *entry_status(const Entry *entry);

/* "slow", "fast" or "normal"; NULL if there is nothing to judge it by. */
const char *entry_standing(const Entry *entry);
