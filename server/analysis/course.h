/* The course of one series: where it started, and the later changes that are real and large enough. */
#pragma once

#include "server/analysis/fleet.h"

typedef struct {
    size_t start; /* the first run that shows it */
    double from, to, error;
    bool is_gradual;
} Move;

/* Two bad runs amid normal ones, or a last run that is bad. */
typedef struct {
    size_t start, end;
    double normal, slow, error;
} Dip;

typedef struct {
    double first, last; /* its level at each end, dips aside */
    size_t first_runs, last_runs;
    LIST_OF(Move) moves;
    LIST_OF(Dip) dips;
    size_t spikes; /* bad runs on their own, before the last */
    double worst_spike;
} Course;

Course course_trace(const Panel *panel, const Series *series);
void course_free(Course *course);

/* The least step that counts between stretches of so many runs, and the least fall that one run shows. */
double course_least_step(const Panel *panel, double noise, size_t runs_before, size_t runs_after);
double course_least_dip(const Panel *panel, double noise);
