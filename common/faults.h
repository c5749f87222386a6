/* The health readings that tell of a fault by themselves. The agent's verdicts and the server's findings both
 * go by these tables, so that they cannot disagree. */
#pragma once

#include "common/area.h"

/* Before a reading's name, where a finding or a verdict names it as a metric. */
#define HEALTH_PREFIX "health."
/* After a counter's name: what it gained during the run. */
#define RISE_SUFFIX "_rise"

/* A state that is a fault while its reading is above zero. */
typedef struct {
    const char *metric; /* HEALTH_PREFIX and the reading; NULL ends the table */
    Area area;
    const char *what;
} FaultFlag;

/* A count that only grows, and whose past says little. It is judged by its rise. */
typedef struct {
    const char *metric; /* likewise */
    Area area;
    double burst; /* the least rise in a day that is a fault; 1 if any is */
    const char *what;
} FaultCounter;

extern const FaultFlag FAULT_FLAGS[];
extern const FaultCounter FAULT_COUNTERS[]; /* corrected ECC errors come first */

/* NULL if the metric is none of them. */
const FaultFlag *faults_find_flag(const char *metric);
const FaultCounter *faults_find_counter(const char *metric);

static inline const char *faults_reading_of(const char *metric) {
    return metric + sizeof HEALTH_PREFIX - 1;
}
