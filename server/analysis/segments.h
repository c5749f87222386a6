/* Splits a series into flat and sloping stretches. Runs that stand out alone or in pairs are passed over. */
#pragma once

#include "common/list.h"

typedef struct {
    size_t start, end;  /* the runs from `start` up to `end` */
    double first, last; /* the fitted level at each end; they differ if it slopes */
    double spread;      /* around the fit, and at least the noise */
} Segment;

typedef LIST_OF(Segment) Segments;

/* At least one, in order, covering every run. */
Segments segments_fit(const double *levels, size_t count, double noise);

static inline double segment_slope(const Segment *segment) {
    size_t steps = segment->end - segment->start - 1;
    return steps ? (segment->last - segment->first) / (double)steps : 0;
}

static inline double segment_at(const Segment *segment, size_t run) {
    return segment->first + segment_slope(segment) * ((double)run - (double)segment->start);
}
