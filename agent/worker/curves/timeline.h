/* How a device spent the time of a batch. */
#pragma once

#include "agent/worker/opencl/batch.h"

typedef struct {
    double idle;    /* the share of the whole time in which no command ran */
    double overlap; /* of the time of copies or of kernels, whichever is less, the share beside the other */
} TimelineShares;

/* For at most BATCH_MOST_EVENTS spans. */
TimelineShares timeline_shares(const Span *spans, size_t count, double whole_s);
