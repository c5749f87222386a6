/* A finding is one incident: the signals that belong together, and what an admin has chosen about it.
 * Like analysis, this folder is pure functions. */
#pragma once

#include "server/analysis/signal.h"

#define PACES_APART 2 /* beginnings this close are the same moment */

typedef enum {
    STATE_SUSPECTED,
    STATE_OPEN,
    STATE_ACKNOWLEDGED,
    STATE_ACCEPTED,
    STATE_RESOLVED,
    STATE_NOTICE, /* of a pattern, which is worth knowing and needs nothing */
} State;

extern const char *const STATE_NAMES[]; /* ends with NULL */

typedef struct {
    char text[12];
} FindingId;

typedef struct {
    Signal signal;
    FindingId previous_id; /* the finding that it was in before; "" if it is new */
    int64_t choice;        /* the latest that fits it; 0 if none does */
    State chosen;

    /* Used while grouping. */
    size_t link;
    Moment wave; /* when many hosts had the same at once; 0 if they did not */
} Member;

typedef LIST_OF(Member) Members;

typedef struct {
    Member *members; /* those that last come first, and among them the worst */
    size_t count, hosts, devices, metrics;
    Moment since, until;
    bool is_wave;
    bool is_routine; /* all of its signals are */

    FindingId id;
    State state;
    int64_t choice;
} Finding;

typedef LIST_OF(Finding) Findings;

/* The signal that stands for the whole. */
static inline const Signal *finding_lead(const Finding *finding) {
    return &finding->members->signal;
}

/* Whether the signal is still part of what the finding says: while any lasts, those that are over are not. */
static inline bool finding_rests_on(const Finding *finding, const Signal *signal) {
    return !signal->until || finding_lead(finding)->until;
}

/* A bit for each area in which it has found a device slow. */
unsigned finding_slow_areas(const Finding *finding);

/* How much it should worry an admin, for sorting: about the fraction of one device's speed that is lost. */
double finding_severity(const Finding *finding);

/* Orders signals by device, metric, time and kind. */
int finding_compare_signals(const Signal *left, const Signal *right);

/* The same for members, as qsort wants it. */
int members_compare(const void *a, const void *b);
