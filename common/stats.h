/* Robust statistics. Each function needs at least one value. */
#pragma once

#include "common/base.h"

/* With fewer values, not even their whole range holds the median with 95% confidence. */
#define STATS_LEAST_FOR_INTERVAL 6

typedef struct {
    double median;
    double low, high; /* 95% interval of the median, from order statistics: no distribution assumed */
    double spread;    /* MAD scaled to a standard deviation, as a fraction of the median */
} Summary;

void stats_sort(double *values, size_t count);

/* The value that sorting would put at `rank`, in linear time. It ends up there, after no larger one. */
double stats_select(double *values, size_t count, size_t rank);

/* The MAD around `centre`, scaled to a standard deviation. */
double stats_spread(const double *values, size_t count, double centre);

/* Interpolates between neighbours; `fraction` runs from 0 to 1. */
double stats_quantile(const double *values, size_t count, double fraction);
double stats_median(const double *values, size_t count);
Summary stats_summarise(const double *values, size_t count);

/* Sorts them. There may be none. */
size_t stats_count_distinct(double *values, size_t count);

/* The sample standard deviation over the mean. Needs two values. */
double stats_cv(const double *values, size_t count);
