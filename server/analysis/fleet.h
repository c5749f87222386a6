/* What analysis is given: devices and their histories. Everything in this folder is a pure function of these.
 *
 * Analysis works on levels: the logarithm of a value, negated where lower is better. A higher level is always
 * faster, and a small difference of levels is a fraction, so 0.01 reads as 1%. */
#pragma once

#include <jansson.h>

#include "common/clock.h"
#include "common/list.h"

/* Consecutive runs of a device on one driver. */
typedef struct {
    Moment since;
    const char *driver; /* "" if it is not known */
} Stint;

/* Consecutive runs of a device with the same health readings. */
typedef struct {
    Moment since, last;
    size_t runs;
    json_t *readings;
} Spell;

/* Devices lie in one array, sorted by host, uid and platform. So their addresses order them in a way that
 * does not depend on which arrived first. */
typedef struct {
    int64_t id, host_id;
    const char *host, *uid, *model, *platform;
    int64_t compute_units, memory_bytes; /* 0 if not known */
    bool has_agent;                      /* its latest run is signed */
    Moment heard_at;                     /* when that run arrived */
    LIST_OF(Moment) runs;                /* at least one */
    LIST_OF(Stint) stints;
    LIST_OF(Spell) spells;
    Moment pace;   /* the usual time between its runs */
    size_t cohort; /* see cohorts.h */
} Device;

typedef struct {
    const char *name, *unit;
    int method;
    bool lower_is_better;
} Metric;

/* In place of a value. */
enum {
    VALUE_FAILED = -1,
    VALUE_TIMEOUT = -2,
    VALUE_UNSUPPORTED = -3
};

/* One device's history of one metric, in time order. */
typedef struct {
    const Device *device;
    size_t count;
    Moment *times;
    double *values;     /* as measured, until levels_convert makes them levels */
    double within_run;  /* the spread of its latest samples; NAN if there are none */
    Moment replaced_at; /* when another method took over; 0 if none has */

    /* What analysis learns on the way. */
    double own_noise;     /* from run to run, as measured on this series */
    double noise;         /* what its changes are judged by */
    double driver_offset; /* the drivers' known effect on its latest run, which is taken out of `values` */
} Series;

/* One metric across one cohort. The series are in the order of their devices. */
typedef struct {
    Metric metric;
    Series *series;
    size_t count;

    /* What analysis learns on the way. */
    double resolution; /* one unit of the values' last digit */
    double noise;      /* a typical device's, from run to run; NAN if none has two runs */
    double wander;     /* slow movement that more runs do not average out */
    double spike_rate; /* the share of runs that are bad on their own */
    size_t runs;
} Panel;

/* The index of the first run at or after `time`; `count` if there is none. */
size_t series_find(const Series *series, Moment time);

const char *device_driver_at(const Device *device, Moment time);

/* The median time between runs, and at least an hour. */
Moment pace_of(const Moment *times, size_t count);

static inline Moment device_last_run(const Device *device) {
    return device->runs.items[device->runs.count - 1];
}
