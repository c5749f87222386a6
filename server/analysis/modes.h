/* The levels around which a cohort's devices gather. Most cohorts have one; real ones may have several. */
#pragma once

#include "server/analysis/fleet.h"

typedef struct {
    double level;
    double weight; /* each host has one vote, which its devices share */
    int64_t host_id;
    size_t series;
} Point;

typedef struct {
    size_t start, end; /* its members, among the sorted points */
    size_t hosts;
    double weight;
    double centre, spread;
    bool is_main; /* where the bulk of the cohort is, or one of the parts that the bulk falls into */
} Mode;

typedef LIST_OF(Mode) Modes;

/* Sorts the points, of which there is at least one. Gives at least one main mode; the fastest comes first. */
Modes modes_find(const Panel *panel, Point *points, size_t count);

/* The tightest half of the points and what lies around it, as one mode. Sorts them. */
Mode modes_fit_one(const Panel *panel, Point *points, size_t count);

/* The spread that thresholds are made from: never less than rounding, or than healthy devices show. */
double mode_spread(const Panel *panel, const Mode *mode);
