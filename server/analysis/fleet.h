/* What analysis is given: devices and their histories. Everything in this folder is a pure function of these.
 *
 * Analysis works on levels: the logarithm of a value, negated where lower is better. A higher level is always
 * faster, and a small difference of levels is a fraction, so 0.01 reads as 1%. */
#pragma once

#include <jansson.h>

#include "common/list.h"
#include "common/os/clock.h"
#include "server/analysis/areas.h"

/* What can be rolled out. */
typedef enum {
    SUBJECT_DRIVER,
    SUBJECT_KERNEL,
    SUBJECT_FIRMWARE,
    SUBJECT_COUNT,
} Subject;

extern const char *const SUBJECT_NAMES[]; /* ends with NULL */

/* Consecutive runs of a device on one version of a subject. */
typedef struct {
    Moment since;
    const char *version; /* "" if it is not known */
} VersionPeriod;

typedef LIST_OF(VersionPeriod) VersionPeriods;

/* The runs of a device that gave one host name, or one boot id. */
typedef struct {
    const char *name, *value;
    Moment first, last;
    size_t runs;
} Machine;

/* Consecutive runs of a device with the same health readings. */
typedef struct {
    Moment since, last;
    size_t runs;
    json_t *readings;
} HealthPeriod;

/* Devices lie in one array, sorted by host, uid and platform. So their addresses order them in a way that
 * does not depend on which arrived first. */
typedef struct {
    int64_t id, host_id;
    const char *host, *uid, *model, *platform;
    int64_t compute_units, memory_bytes; /* 0 if not known */
    bool has_agent;                      /* its latest run is signed */
    Moment heard_at;                     /* when that run arrived */
    LIST_OF(Moment) runs;                /* at least one */
    LIST_OF(Moment) excluded;            /* those of them that do not count */
    VersionPeriods versions[SUBJECT_COUNT];
    LIST_OF(HealthPeriod) health;
    LIST_OF(Machine) machines;
    json_t *traits;          /* texts that may set it apart: see traits.h */
    size_t retired_siblings; /* of its model, on its host */
    bool is_reference;       /* an admin has pinned it as known to be good */
    Moment pace;             /* the usual time between its runs */
    size_t cohort;           /* see cohorts.h */
    const char *cohort_id;   /* that it is stored under; "" if none */
    bool is_overdue;         /* see presence.h */
} Device;

/* In the order of their addresses. */
typedef LIST_OF(const Device *) Devices;

typedef struct {
    const char *name, *unit;
    int method;
    bool lower_is_better;
} Metric;

/* In place of a value. */
enum {
    VALUE_FAILED = -1,
    VALUE_TIMEOUT = -2,
    VALUE_UNSUPPORTED = -3,
    VALUE_WRONG = -4,
    VALUE_NO_DRIVER = -5
};

/* Why there is no value, the mildest first. */
typedef enum {
    FAILURE_NONE,
    FAILURE_TIMEOUT,
    FAILURE_ERROR,
    FAILURE_DRIVER,
    FAILURE_WRONG,
} Failure;

extern const char *const FAILURE_NAMES[]; /* ends with NULL */

Failure failure_of(double value);

/* One device's history of one metric, in time order. */
typedef struct {
    const Device *device;
    size_t count;
    Moment *times;
    double *values;     /* as measured, until levels_convert makes them levels */
    double within_run;  /* the spread of its latest samples; NAN if there are none */
    Moment replaced_at; /* when another method took over; 0 if none has */

    /* What analysis learns on the way. */
    bool has_failed;      /* its latest result is a failure or a zero, so it has no say in what is normal */
    double first_offset;  /* the known effect of the driver that it began on, which stays in `values` */
    double own_noise;     /* from run to run, as measured on this series */
    double noise;         /* what its changes are judged by */
    double driver_offset; /* the drivers' known effect on its latest run, which is taken out of `values` */
} Series;

/* One metric across one cohort, or across some of its hosts. The series are in the order of their devices. */
typedef struct {
    Metric metric;
    Area area;
    Series *series;
    size_t count;
    double pinned_value, pinned_tolerance; /* of an admin's reference; each is 0 if none is given */
    bool is_part;                          /* of its cohort, so what follows is given; see panel.h */

    /* What analysis learns of the whole cohort on the way. */
    size_t members;      /* the series */
    size_t peers, runs;  /* those of them that have values, and their values */
    double resolution;   /* one unit of the values' last digit */
    double for_zero;     /* what stands in for a value of 0; with 0, such a run is dropped */
    double noise;        /* a typical device's, from run to run; NAN if none has two runs */
    double high_noise;   /* the same of the noisiest large group of devices */
    double swing;        /* how far apart two runs of a healthy host may lie; 0 where the host has no say */
    double wander;       /* slow movement that more runs do not average out */
    double spike_shares; /* the sum of each series' share of runs that lie far below both neighbours */
    double spike_rate;   /* the share of runs that are bad on their own */
    double worst_spike;  /* the largest loss among those */
} Panel;

/* The index of the first run at or after `time`; `count` if there is none. */
size_t series_find(const Series *series, Moment time);

/* NULL if the device has no series in it. */
Series *panel_find(const Panel *panel, const Device *device);

/* Adds a run's version to the device's versions. One that is not known is taken to be the last one, but for a
 * driver. Of very many, the oldest become one that is not known. */
void device_add_version(Device *device, Subject subject, Moment time, const char *version);

const char *device_version_at(const Device *device, Subject subject, Moment time);

/* The runs that count, from `start` up to `end`. */
size_t device_count_runs(const Device *device, Moment start, Moment end);

void device_free(Device *device);

/* Whether `version` came out before `other`. */
bool version_is_older(const char *version, const char *other);

/* The median time between runs, and at least an hour. */
Moment pace_of(const Moment *times, size_t count);

static inline Moment device_last_run(const Device *device) {
    return device->runs.items[device->runs.count - 1];
}
