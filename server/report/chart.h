/* Small line charts as inline SVG, which print and need no script. */
#pragma once

#include "common/list.h"
#include "common/text.h"

typedef struct {
    size_t line; /* from 0; a line's points follow each other */
    double x, y; /* a `y` of NAN marks a failure there */
} ChartPoint;

#define CHART_MOST_LINES 3

typedef struct {
    const char *title, *unit;
    const char *names[CHART_MOST_LINES]; /* of the lines, where they need one */
    bool is_dated;                       /* `x` is a Moment; otherwise seconds */
    LIST_OF(ChartPoint) points;
} Chart;

/* Draws nothing without a point. Frees the points. */
void chart_draw(Chart *chart, Buffer *page);
