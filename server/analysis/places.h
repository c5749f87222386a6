/* What analysis leaves for the pages: each device's place in its cohort, and the cohort's band over time. */
#pragma once

#include "server/analysis/course.h"
#include "server/analysis/standings.h"

/* Each figure is NAN where it is not known. */
typedef struct {
    int64_t device_id;
    Moment time;        /* of its latest result */
    double latest;      /* that result: a value, or VALUE_FAILED and the like */
    double value;       /* what it reads nowadays, a stray run aside */
    double reference;   /* what it should read */
    double distance;    /* from the reference, in units of the outlier threshold: under -1 is slow */
    double error;       /* of `value`, in levels */
    double noise;       /* of one run, in levels: what it is judged by, which is never below its cohort's */
    double shown_noise; /* see levels_shown_noise */
} Place;

typedef LIST_OF(Place) Places;

/* What the middle 80% of a cohort read at one time. */
typedef struct {
    Moment time;
    double low, median, high;
} Slice;

typedef LIST_OF(Slice) Band;

/* Both take values as measured, before levels_convert. A series that another method has replaced has no
 * place, and fewer than three devices have no band. */
Places places_list(const Panel *panel);
Band places_band(const Panel *panel);

/* `courses` and `standings` have one for each series that the panel has left. */
void places_judge(Places *places, const Panel *panel, const Course *courses, const Standing *standings);

/* In speed, as a fraction: negative when worse. */
double place_change(const Place *place, bool lower_is_better);

static inline bool place_is_slow(const Place *place) {
    return place->distance < -1;
}

static inline bool place_has_failed(const Place *place) {
    return failure_of(place->latest) != FAILURE_NONE;
}
