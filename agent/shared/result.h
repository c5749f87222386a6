/* One entry of a run document's `results`. The caller owns what is returned. */
#pragma once

#include <jansson.h>

#include "common/area.h"
#include "common/error.h"

typedef struct {
    const char *name;
    int method; /* raise it with any change that moves the value */
    Area area;
    const char *unit;
    const char *better; /* "higher" or "lower" */
    const char *description;
} Metric;

/* Its status is "ok"; the harness adds the value. */
json_t *result_new(const Metric *metric);

/* Why a result has no value. Each is a `reason_code`, and decides the `status`. */
typedef enum {
    REASON_WRONG_RESULT,
    REASON_ERROR,
    REASON_BUILD,
    REASON_CRASH,
    REASON_DRIVER,
    REASON_TIMEOUT,
    REASON_ALLOCATION,
    REASON_BUSY,
    REASON_STOPPED,
    REASON_HUNG,
    REASON_NOT_OFFERED,
} Reason;

/* A result with a reason and no value. `message` is that reason for people. */
json_t *result_without_value(const Metric *metric, Reason reason, const char *message);
json_t *result_of_error(const Metric *metric, const Error *error);

double result_value(const json_t *result);

/* For a value that is worked out from others, and so has no samples. */
void result_set_value(json_t *result, double value);

void result_set_buffer_bytes(json_t *result, uint64_t bytes);

void result_add_note(json_t *result, const char *format, ...) PRINTF_LIKE(2);

/* A number that explains the value but is no metric of its own. The name carries the unit. */
void result_add_fact(json_t *result, const char *name, double value);

/* Whole numbers as integers, since reals are written with seven digits. Null unless finite. */
json_t *result_number(double value);
