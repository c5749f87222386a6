/* A result's `curves`: charts that describe themselves. docs/measuring.md has the format. */
#pragma once

#include <jansson.h>

#include "common/base.h"

typedef struct {
    const char *label, *unit;
    bool is_log;
} CurveAxis;

/* `kind` is "line", "bars" or "spans". The result owns the curve. */
json_t *curve_add(json_t *result, const char *kind, const char *title, CurveAxis x, CurveAxis y);

/* One for each kind. A series starts with its first entry. */
void curve_point(json_t *curve, const char *series, double x, double y);
void curve_bar(json_t *curve, const char *series, const char *label, double y);
void curve_span(json_t *curve, const char *series, double start, double end, const char *label);
