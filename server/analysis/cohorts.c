#include "server/analysis/cohorts.h"

#include <string.h>

typedef struct {
    Device *device;
} Entry;

static int by_family(const Device *left, const Device *right) {
    int order = strcmp(left->model, right->model);
    return order ? order : strcmp(left->platform, right->platform);
}

static int by_build(const void *a, const void *b) {
    const Device *left = ((const Entry *)a)->device, *right = ((const Entry *)b)->device;
    int order = by_family(left, right);
    order = order ? order : ORDER(left->compute_units, right->compute_units);
    return order ? order : ORDER(left->memory_bytes, right->memory_bytes);
}

static bool is_like(const Device *smaller, const Device *larger) {
    return by_family(smaller, larger) == 0 && smaller->compute_units == larger->compute_units &&
           (double)larger->memory_bytes <= MEMORY_TOLERANCE * (double)smaller->memory_bytes;
}

Cohorts cohorts_form(Device *devices, size_t count) {
    Cohorts cohorts = {0};
    AUTO_FREE Entry *entries = array_of(Entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i].device = &devices[i];
    qsort(entries, count, sizeof *entries, by_build);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const Device *first = entries[start].device;
        do
            entries[end++].device->cohort = cohorts.count;
        while (end < count && is_like(entries[end - 1].device, entries[end].device));
        list_add(&cohorts, (Cohort){first->model, first->platform, first->compute_units, first->memory_bytes,
                                    end - start});
    }
    return cohorts;
}
