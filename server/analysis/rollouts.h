/* A rollout is the move of a cohort's devices from one version of a driver, a kernel or a firmware to
 * another. This gathers what is known for and against it; decision.h weighs that. */
#pragma once

#include "server/analysis/signal.h"

/* What is the matter with one device since it moved. */
typedef enum {
    TROUBLE_WRONG_RESULT,
    TROUBLE_ERROR,
    TROUBLE_TIMEOUT,
    TROUBLE_ECC,
    TROUBLE_VANISHED,
    TROUBLE_NO_DRIVER,
    TROUBLE_LOST_METRIC,
    TROUBLE_SLOWER,
    TROUBLE_GROSS_LOSS,
    TROUBLE_SOME_SLOWER,
    TROUBLE_ERRATIC,
    TROUBLE_LATER_LOSS,
    /* The rest are no proof of harm, and stand in the way of a go. */
    TROUBLE_UNCONFIRMED,
    TROUBLE_OVERDUE,
    TROUBLE_FEW_DEVICES,
    TROUBLE_FEW_RUNS,
    TROUBLE_UNCLEAR,
    TROUBLE_COUNT,
} Trouble;

#define FIRST_DOUBT TROUBLE_UNCONFIRMED

/* All cases of one trouble. It starts as {0}. */
typedef struct {
    Devices devices;               /* in no order, and perhaps several times */
    LIST_OF(const char *) metrics; /* the worst first */
    double change;                 /* in that metric, in levels; 0 where there is none */
    size_t needs_devices, needs_runs;
    bool is_found;
} Evidence;

typedef struct {
    const Device *device;
    Moment before, since,
        until;      /* its first run on the old version, on the new one, and after that; INT64_MAX if none */
    Moment settled; /* what begins from here on is late, and may have another cause */
} Mover;

typedef struct {
    Subject subject;
    const char *from, *to;
    LIST_OF(Mover) movers; /* by device and time */
    size_t devices, hosts; /* of those */
    size_t least_devices;  /* that can clear it */
    size_t left_devices;   /* that are still on the old version */
    Moment since;
    bool is_recent; /* devices are on the new version, and the last of them came lately */
    const char
        *along_with; /* another subject that most of them changed in the same run; NULL if there is none */

    Evidence evidence[TROUBLE_COUNT];
    size_t cleared_metrics; /* shown to be no slower */
    bool has_controls;
} Rollout;

typedef LIST_OF(Rollout) Rollouts;

Rollouts rollouts_list(const Devices *cohort);
void rollouts_free(Rollouts *rollouts);

/* `device` and `metric` may be NULL. */
void rollout_note(Rollout *rollout, Trouble trouble, const Device *device, const char *metric, double change);
void rollout_note_need(Rollout *rollout, Trouble trouble, const char *metric, size_t devices, size_t runs);

/* The move that the device was in at that time, or NULL. With a time of 0, its first. */
const Mover *rollout_mover(const Rollout *rollout, const Device *device, Moment time);

/* Whether so many of its devices are more than a fleet loses anyway, of something that began late or is
 * slight. */
bool rollout_is_telling(const Rollout *rollout, size_t devices);

/* Sorts them. */
size_t devices_count_hosts(Devices *devices);
