/* What checks have last seen of each device. A verdict is worked out from this each time, so that one from
 * the cache, or on a busy device, follows the limits and the findings of now. */
#pragma once

#include "agent/parent/run/limits.h"
#include "agent/parent/supervisor/inventory.h"
#include "common/documents/signing.h"

/* One metric's latest result. */
typedef struct {
    Label metric, unit;
    int method;
    bool lower_is_better;
    Reason reason;
    char message[400];
    double value;
    Norm limit;
    Moment at;
} Outcome;

Outcome outcome_of(const Run *run, const Result *result);
Status outcome_status(const Outcome *outcome);

typedef struct {
    DeviceInfo device;
    LIST_OF(Outcome) outcomes;
    Reading loaded;  /* when it was last measured */
    Reading at_rest; /* when its sensors were last read */
    Reading counted; /* a day ago at most, for the counters' rises; and the most NVLinks that were ever up */
    Moment sensed_at, counted_at; /* 0 for never */
    char sensor_fault[400];       /* "" if they answered */
    char why_unmeasured[400];     /* in this check; "" if it was measured, or was not meant to be */
} Dossier;

/* Starts as {0}. */
typedef struct {
    LIST_OF(Dossier) dossiers;
    Inventory listing; /* the last one */
    Digest setup;      /* of the boot, the drivers and the cards, at that listing */
    Moment setup_since;
} Evidence;

/* What is missing or damaged reads as nothing seen. */
Evidence evidence_load(const char *folder);

/* The two are files of their own, since only a check that holds the machine's lock may write results. */
void evidence_save_results(const Evidence *evidence, const char *folder);
void evidence_save_sensors(const Evidence *evidence, const char *folder);

/* Keeps the failure of a burn as an outcome, until one of the usual length passes. It ignores other runs. The
 * caller holds the machine's lock. */
void evidence_note_burn(const char *folder, const Run *run);

/* A new one if the device has none. Any call may move the others. */
Dossier *evidence_of(Evidence *evidence, const DeviceInfo *device);

/* NULL if it has none. */
Outcome *dossier_find(const Dossier *dossier, const char *metric);

/* Its latest readings. `with_load` adds what only its last measurement could show. */
Reading dossier_health(const Dossier *dossier, bool with_load);

void evidence_free(Evidence *evidence);
