/* Lets threads in while their weights fit, first come, first served. */
#pragma once

#include "common/base.h"

typedef struct Gate Gate;

Gate *gate_create(size_t capacity);
void gate_destroy(Gate *gate);

/* False if its turn did not come in time. One that is heavier than the capacity gets in alone. */
bool gate_enter(Gate *gate, size_t weight, int patience_s);
void gate_leave(Gate *gate, size_t weight);

/* From a narrowing to its widening, threads get in one at a time. Several may narrow it at once. */
void gate_narrow(Gate *gate);
void gate_widen(Gate *gate);

typedef struct {
    size_t inside, waiting;
    uint64_t admitted; /* ever */
} GateCounts;

GateCounts gate_count(Gate *gate);
