/* One entry of a run document's `results`. The caller owns what is returned. */
#pragma once

#include <jansson.h>

#include "common/error.h"

typedef struct {
    const char *name;
    int method; /* raise it with any change that moves the value */
    const char *unit;
    const char *better; /* "higher" or "lower" */
    const char *description;
} Metric;

/* Its status is "ok"; the harness adds the value. */
json_t *result_new(const Metric *metric);

/* A result with a reason and no value. */
json_t *result_without_value(const Metric *metric, const char *status, const char *reason);
json_t *result_of_error(const Metric *metric, const Error *error);

void result_add_note(json_t *result, const char *note);
