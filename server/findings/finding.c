#include "server/findings/finding.h"

#include <math.h>
#include <string.h>

const char *const STATE_NAMES[] = {"suspected", "open", "acknowledged", "accepted", "resolved",
                                   "notice",    NULL};

static double severity_of(const Signal *signal) {
    static const double BY_SHAPE[SHAPE_COUNT] = {
        [SHAPE_NOISY] = 0.03,       [SHAPE_FAILED] = 1,
        [SHAPE_TIMEOUT] = 0.5,      [SHAPE_ECC] = 1,
        [SHAPE_LINK] = 0.2,         [SHAPE_THROTTLE] = 0.2,
        [SHAPE_HOST_SILENT] = 0.15, [SHAPE_VANISHED] = 0.8,
        [SHAPE_BELOW_LIMIT] = 0.4,  [SHAPE_ECC_CORRECTED] = 0.3,
        [SHAPE_SENSOR] = 0.02,      [SHAPE_MISSING] = 0.8,
        [SHAPE_SHARED_KEY] = 0.5,   [SHAPE_FLAG] = 0.9,
        [SHAPE_RISE] = 0.3,         [SHAPE_HOT] = 0.3,
        [SHAPE_NVLINK] = 0.3,
    };
    if (isnan(signal->change) || signal->kind == KIND_PATTERN)
        return BY_SHAPE[signal->shape];
    return fmax(0, -signal->change) / (signal->kind == KIND_UNSTABLE ? 2 : 1);
}

unsigned finding_slow_areas(const Finding *finding) {
    unsigned areas = 0;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++)
        if (finding_rests_on(finding, &member->signal) &&
            (signal_is_slowness(&member->signal) || member->signal.shape == SHAPE_BELOW_LIMIT))
            areas |= 1U << member->signal.area;
    return areas;
}

double finding_severity(const Finding *finding) {
    return severity_of(finding_lead(finding)) * sqrt((double)finding->devices);
}

int finding_compare_signals(const Signal *left, const Signal *right) {
    int order = ORDER(left->device, right->device);
    order = order ? order : strcmp(left->metric, right->metric);
    order = order ? order : ORDER(left->since, right->since);
    order = order ? order : ORDER(left->kind, right->kind);
    return order ? order : ORDER(left->method, right->method);
}

int members_compare(const void *a, const void *b) {
    return finding_compare_signals(&((const Member *)a)->signal, &((const Member *)b)->signal);
}
