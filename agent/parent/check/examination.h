/* Gathers the evidence for a check: from the cache, from the sensors, or by measuring. */
#pragma once

#include "agent/parent/check/judgement.h"
#include "agent/parent/pass/runs.h"

/* Starts with its first two fields; the caller then fills in the next six. */
typedef struct {
    Pass pass;
    Uplink *uplink;
    Plan plan;
    Judge judge;
    bool reads_only_sensors;
    double cached_s;          /* the age up to which earlier evidence serves; 0 for none */
    double deadline_s;        /* 0 for none */
    long long expected_count; /* of devices; 0 if it is not given */
    Evidence evidence;
    bool is_from_cache;
} Examination;

/* Fails only if it has not even learnt which devices there are. The caller frees it either way. */
bool examination_make(Examination *examination, Error *error);

/* Of the evidence's listing: those that --device chooses, and that are not retired. The caller frees the
 * items. */
Subjects examination_subjects(const Examination *examination);

/* The names of the plan's metrics, with those that its commands last gave that device. */
Texts examination_metrics(const Examination *examination, const Dossier *dossier);

void examination_free(Examination *examination);
#define auto_Examination examination_free
