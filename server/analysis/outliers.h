/* Outliers: devices that are slower than their cohort, and did not visibly become so. Also the members of
 * healthy groups that are slower. */
#pragma once

#include "server/analysis/course.h"
#include "server/analysis/signal.h"
#include "server/analysis/standings.h"

/* `first` and `last` are the device's standing when each device was first and last measured. Gives the run at
 * which an outlier caught up with the others, else 0. */
size_t outliers_find(const Panel *panel, const Series *series, const Course *course, const Standing *first,
                     const Standing *last, Signals *signals);
