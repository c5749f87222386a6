/* Cohorts: the devices that should perform alike. */
#pragma once

#include "server/analysis/fleet.h"

/* Versions of one runtime report sizes 10% apart for the same chip; real variants differ by 20% or more. */
#define MEMORY_TOLERANCE 1.15

typedef struct {
    const char *model, *platform;
    int64_t compute_units, memory_bytes; /* 0 if not known; the memory is that of its smallest device */
    size_t devices;
} Cohort;

typedef LIST_OF(Cohort) Cohorts;

/* Sets each device's `cohort` to an index into the result, which is sorted by model and platform. */
Cohorts cohorts_form(Device *devices, size_t count);
