/* What one file holds, whatever its format, as numbered devices, runs, series and values. */
#pragma once

#include "common/error.h"
#include "common/list.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "common/uuid.h"

typedef struct {
    const char *host, *uid, *platform;
} BatchDevice;

typedef struct {
    BatchDevice device;
    const char *model, *driver;
    long long compute_units; /* 0 if not known */
    Moment time;
    const char *identity; /* what tells it from the device's other runs, if its time does not; else NULL */
    size_t line;

    /* Set by the batch. */
    size_t device_number;
    Uuid id;
    json_t *context;
} BatchRun;

typedef struct {
    const char *metric, *unit;
    long long method;
    bool is_lower_better;
    size_t line;

    /* Set by the batch. */
    size_t device_number, latest; /* the latter among the values */
} BatchSeries;

typedef struct {
    size_t series, run, line;
    Moment time;
    double value;
} BatchValue;

typedef struct {
    LIST_OF(BatchDevice) devices;
    LIST_OF(BatchRun) runs;
    LIST_OF(BatchSeries) series;
    LIST_OF(BatchValue) values;
    Texts skipped; /* a sentence for each figure that cannot be used */
    json_t *numbers, *texts;
} Batch;

Batch batch_new(void);
void batch_free(Batch *batch);

/* Both copy their texts. A run that is there already keeps its number. */
bool batch_add_run(Batch *batch, BatchRun run, size_t *number, Error *error);
bool batch_add_value(Batch *batch, size_t run, BatchSeries series, double value, Error *error);

/* Orders the values, and drops those that are there twice. Two that differ are an error. */
bool batch_settle(Batch *batch, Error *error);

bool batch_is_unit_of_time(const char *unit);
