/* How many requests a route has answered, how, and how fast. */
#pragma once

#include <stdatomic.h>

#include "common/text.h"

#define TALLY_BUCKETS 6
#define TALLY_STATUSES 400 /* from 200 on */

/* Starts as {0}. Safe to use from any thread. */
typedef struct {
    _Atomic uint64_t by_status[TALLY_STATUSES], by_time[TALLY_BUCKETS], microseconds;
} Tally;

void tally_add(Tally *tally, unsigned status, double seconds);

typedef struct {
    const char *method, *pattern;
    const Tally *tally;
} TallyOfRoute;

/* Appends Prometheus text. */
void tally_report(const TallyOfRoute *routes, size_t count, Buffer *text);
