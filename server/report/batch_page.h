/* The report's frame, and its table of devices. */
#pragma once

#include "server/report/assessment.h"

typedef struct {
    Assessment *items;
    size_t count;
    Acceptance verdict;
    double burn_s;
    bool is_simulated;
} Batch;

/* Up to the end of the table. */
void batch_page_begin(const Batch *batch, const json_t *filter, Buffer *page);
void batch_page_end(Buffer *page);
