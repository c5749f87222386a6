/* Where the spread of a metric in a cohort comes from, and what can be detected against it. */
#pragma once

#include "server/analysis/standings.h"

#define NOISIEST_KEPT 5

typedef enum {
    PART_WITHIN_RUN,
    PART_RUNS,
    PART_DEVICES,
    PART_HOSTS,
    PART_DRIVERS,
    PART_COUNT
} Part;

/* Each figure is NAN where the data cannot tell. */
typedef struct {
    size_t devices, hosts, runs;
    double typical;           /* a value */
    double parts[PART_COUNT]; /* standard deviations, in levels */
    /* `parts` leaves outliers out, and these hold them. Devices whose latest result failed are in neither. */
    double all_between_devices, all_between_hosts;
    size_t outliers, outlier_hosts, failed;
    double least_dip, least_step, least_outlier;
    const Device *noisiest[NOISIEST_KEPT]; /* NULL where there are fewer */
    double noises[NOISIEST_KEPT];
} Variance;

Variance variance_split(const Panel *panel, const Standing *standings);
