/* A simulated cohort in memory, and all that analysis makes of it. */
#pragma once

#include "server/analysis/decision.h"
#include "server/findings/finding.h"

#define LAB_MOST_DEVICES 128
#define LAB_MOST_DAYS 64

enum {
    READ,
    FP32,
    TO_DEVICE,
    ROUNDTRIP,
    LAB_METRICS
};

typedef struct {
    size_t hosts, per_host, days;
    uint64_t seed;
    bool is_rough; /* with heavy tails, stray runs and missed ones, as real fleets have */
} LabPlan;

/* A test changes what it likes before it asks for an outcome. Device `d` is on the host `d / per_host`. */
typedef struct {
    LabPlan plan;
    size_t count;
    /* 1 is typical, and higher is faster. Also VALUE_WRONG and the like, or NAN for no result. */
    double speeds[LAB_MOST_DEVICES][LAB_METRICS][LAB_MOST_DAYS];
    const char *versions[LAB_MOST_DEVICES][SUBJECT_COUNT][LAB_MOST_DAYS];
    const char *traits[LAB_MOST_DEVICES];                  /* JSON, or NULL */
    const char *readings[LAB_MOST_DEVICES][LAB_MOST_DAYS]; /* likewise */
    bool is_reference[LAB_MOST_DEVICES];
    double pinned[LAB_METRICS]; /* speeds */
    double unit;                /* a factor on every value */
    uint64_t arrival; /* if not 0, shuffles ids, metrics and signals as another order of arrival would */
} Lab;

/* The caller frees it. */
Lab *lab_new(LabPlan plan);

/* The spread of a metric from run to run. */
double lab_noise(size_t metric);

/* Each from that day on. */
void lab_scale(Lab *lab, size_t device, size_t metric, size_t day, double factor);
void lab_set(Lab *lab, size_t device, size_t metric, size_t day, double speed);
void lab_move(Lab *lab, size_t device, Subject subject, size_t day, const char *version);
void lab_stop(Lab *lab, size_t device, size_t day);

typedef struct {
    Device devices[LAB_MOST_DEVICES];
    char names[LAB_MOST_DEVICES][2][24];
    size_t count;
    json_t *kept;
    Members members;
    Findings findings;
    LIST_OF(Decision) decisions; /* of the rollouts, in the order in which the first device made them */
} Outcome;

/* As of the first `days` days. */
Outcome *lab_analyse(const Lab *lab, size_t days);

/* The same as the next pass after `last`, which it frees. That may be NULL. */
Outcome *lab_analyse_again(const Lab *lab, size_t days, Outcome *last);
void outcome_free(Outcome *outcome);

/* The signals of an outcome's devices. With `stored` empty they are the whole cohort, and leave their norms
 * in it; else they are judged by those. The caller frees the items. */
Signals lab_signals(const Lab *lab, const Device *devices, size_t count, json_t *stored);

/* Such as "open outlier 3, notice pattern x12", in a fixed order: with the numbers of up to two devices, or
 * their count. The caller frees it. */
char *outcome_outline(const Outcome *outcome);

/* The outline of all of the lab's days. */
char *lab_outline(const Lab *lab);

/* Such as "hold wrong_result; wait few_devices", for all of the lab's days. The caller frees it. */
char *lab_decisions(const Lab *lab);

/* The first finding of that kind that lasts; NULL if there is none. */
const Finding *outcome_find(const Outcome *outcome, Kind kind);
