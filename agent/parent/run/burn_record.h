/* What happened to one device in a burn, and the results that come of it. */
#pragma once

#include "agent/parent/run/plan.h"
#include "agent/parent/run/run.h"

/* A loss of speed from the first minute to the last. A GPU that warms up at its power limit loses a few
 * percent. A CPU may lose its turbo by design, so it is only ever warned of. */
#define DROOP_WARNING_PERCENT 5
#define DROOP_CRITICAL_PERCENT 10
#define CPU_DROOP_WARNING_PERCENT 15

#define BURN_DROOP BURN_PREFIX "droop"

/* Times are seconds into the burn. */
typedef struct {
    double at_s, work, seconds;
} Stint;

typedef struct {
    LIST_OF(Stint) stints;
    Result setback;               /* has a reason if the phase could not be set up, or ended the burn */
    Result trial;                 /* what its set-up measured, if anything */
    LIST_OF(Mismatch) mismatches; /* the first few */
    uint64_t errors;
    size_t steps;
    Numbers power_w; /* once the phase has settled */
} PhaseRecord;

typedef struct {
    double at_s, temperature_c, memory_temperature_c, clock_mhz, power_w;
} Gauges;

/* Starts as {0}. */
typedef struct {
    PhaseRecord phases[PHASE_COUNT];
    LIST_OF(Gauges) gauges;
    size_t throttled[THROTTLE_COUNT];  /* readings */
    uint64_t free_bytes, tested_bytes; /* the first is 0 if it is not known */
    double seconds, rested_s;
    bool has_finished;
    const char *why_unfinished; /* where no phase's setback says */
} BurnRecord;

extern const Metric BURN_METRICS[]; /* those of the phases come first, in their order */

void burn_record_add_effort(BurnRecord *record, double at_s, const Effort *effort);
void burn_record_add_mismatch(BurnRecord *record, const Mismatch *mismatch);

/* `settled_in` is the phase that has had the device for a while; PHASE_COUNT if none has. */
void burn_record_add_reading(BurnRecord *record, double at_s, Phase settled_in, const Reading *reading);

void burn_record_free(BurnRecord *record);

/* In burn_results.c. Adds the results to the run, which has its health, and frees the record. */
void burn_record_conclude(BurnRecord *record, const BurnPlan *plan, Run *run);
