/* What one file holds, whatever its format, as numbered devices, runs, series and values. */
#pragma once

#include "common/area.h"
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
    const char *area, *description; /* may be NULL */
    size_t line;

    /* Set by the batch. */
    size_t device_number, latest; /* the latter among the values */
} BatchSeries;

typedef struct {
    size_t series, run, line;
    Moment time;
    double value;
    const char *failure; /* why there is no value; NULL if there is one */
    bool is_wrong;       /* that failure is a wrong result */
} BatchValue;

typedef struct {
    LIST_OF(BatchDevice) devices;
    LIST_OF(BatchRun) runs;
    LIST_OF(BatchSeries) series;
    LIST_OF(BatchValue) values;
    char format[40];
    Texts skipped;        /* a sentence for each figure that cannot be used */
    Texts warnings;       /* and for all else that the user should know */
    const char *shown_as; /* the file's name in lines of progress; NULL for none */
    json_t *numbers, *texts;
} Batch;

Batch batch_new(void);
void batch_free(Batch *batch);

/* Replaces the batch's results by those of `other`, which is then gone. */
void batch_take_over(Batch *batch, Batch *other);

/* A copy that lasts as long as the batch; NULL for NULL. */
const char *batch_keep(Batch *batch, const char *text);

/* All copy their texts. A run that is there already keeps its number. A metric's name that is too long is
 * shortened, and becomes its description. */
bool batch_add_run(Batch *batch, BatchRun run, size_t *number, Error *error);
bool batch_add_value(Batch *batch, size_t run, BatchSeries series, double value, Error *error);
bool batch_add_result(Batch *batch, BatchSeries series, BatchValue value, Error *error);

/* A tool's own word on a test, as the metric NAME.passed. `failure` is NULL if it passed. */
bool batch_add_verdict(Batch *batch, size_t run, const char *name, const Error *failure, Error *error);

/* Says what is being done, if the batch is large. */
void batch_show_progress(const Batch *batch, const char *doing);

/* Orders the values, and drops those that are there twice. Two that differ are an error. */
bool batch_settle(Batch *batch, Error *error);
