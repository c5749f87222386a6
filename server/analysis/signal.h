/* A signal is one thing that is, or was, the matter with one device and metric. Findings are made of them. */
#pragma once

#include "server/analysis/fleet.h"

typedef enum {
    KIND_OUTLIER,
    KIND_REGRESSION,
    KIND_IMPROVEMENT,
    KIND_DRIVER_REGRESSION,
    KIND_UNSTABLE,
    KIND_FAILURE,
    KIND_HEALTH,
    KIND_SILENT,
    KIND_PATTERN,
} Kind;

/* What was seen, within a kind. */
typedef enum {
    SHAPE_LEVEL,
    SHAPE_STEP,
    SHAPE_DRIFT,
    SHAPE_NOISY,
    SHAPE_TWO_SPEEDS,
    SHAPE_FAILED,
    SHAPE_TIMEOUT,
    SHAPE_ECC,
    SHAPE_LINK,
    SHAPE_THROTTLE,
    SHAPE_HOST_SILENT,
    SHAPE_VANISHED,
    SHAPE_BELOW_LIMIT,
    SHAPE_BATCH,     /* an outlier, along with a whole group */
    SHAPE_REFERENCE, /* an outlier against a pinned reference */
    SHAPE_GROUP,     /* in a group that is slower, and healthy */
    SHAPE_ECC_CORRECTED,
    SHAPE_SENSOR,
    SHAPE_MISSING,
    SHAPE_SHARED_KEY,
    SHAPE_FLAG, /* see common/faults.h, also for the next */
    SHAPE_RISE,
    SHAPE_HOT,
    SHAPE_NVLINK,
    SHAPE_COUNT,
} Shape;

/* In the order of the enums; each ends with NULL. */
extern const char *const KIND_NAMES[], *const SHAPE_NAMES[];

typedef struct {
    Kind kind;
    Shape shape;
    const Device *device;
    const char *metric, *unit; /* "" where there is none */
    int method;
    Area area;
    Failure failure;
    Moment since, last; /* the first and the last run that it affects */
    Moment until;       /* the first run after it; 0 while it lasts */
    size_t runs;
    bool is_confirmed; /* by enough runs */
    bool is_weak;      /* there was little to compare with */
    bool is_routine;   /* unconfirmed, and like the stray runs that its cohort has every day */
    size_t peers;      /* the devices that it was judged among */
    /* Each is NAN where it does not apply. */
    double change, low, high;            /* in speed, as a fraction, with its 95% interval */
    double value, reference;             /* what it reads, and what it should */
    const char *driver_from, *driver_to; /* "" unless the driver changed as it began */
    const char *trait,
        *trait_value;      /* what sets the device apart, or changed as it began; "" if nothing is known to */
    unsigned normal_areas; /* a bit for each area that was measured meanwhile, and found normal */
} Signal;

typedef LIST_OF(Signal) Signals;

static inline bool signal_is_slowness(const Signal *signal) {
    return signal->kind == KIND_OUTLIER || signal->kind == KIND_REGRESSION ||
           signal->kind == KIND_DRIVER_REGRESSION;
}

/* Such a signal comes from all of a host's devices, and not from one cohort's analysis. */
static inline bool signal_is_of_host(const Signal *signal) {
    return signal->kind == KIND_SILENT || signal->shape == SHAPE_MISSING || signal->shape == SHAPE_SHARED_KEY;
}

static inline bool signals_overlap(const Signal *a, const Signal *b) {
    return (!a->until || a->until > b->since) && (!b->until || b->until > a->since);
}

/* A confirmed signal that lasts, with no metric and no figures. */
Signal signal_on_device(Kind kind, Shape shape, const Device *device, Moment since, Moment last);

/* A confirmed signal over the runs from `start` up to `end`. It lasts if the series has no later run. */
Signal signal_on_runs(Kind kind, Shape shape, const Panel *panel, const Series *series, size_t start,
                      size_t end);

/* Sets the figures from two levels and the standard error of their difference. */
void signal_set_levels(Signal *signal, const Metric *metric, double level, double reference, double error);
