/* What a run measures on each device. */
#pragma once

#include "agent/shared/manifest/manifest.h"
#include "agent/shared/profile.h"

typedef struct {
    const Benchmark *benchmark;
    Manifest *manifest; /* a custom benchmark's, which the plan owns; else NULL */
    size_t index;       /* a built-in one's, in the registry */
    unsigned wanted;    /* a bit for each metric */
} Job;

typedef struct {
    Job *jobs;
    size_t count;
    const Profile *profile;
    bool retune, is_together;
    bool
        names_metrics; /* somebody asked for these, so each gets a result, even one that cannot be had here */
    long long buffer_mib;  /* 0 for the usual size */
    char *broken_manifest; /* what is wrong with the first such in the drop-in folder; each has been logged */
} Plan;

void plan_add(Plan *plan, Job job);
void plan_free(Plan *plan);
#define auto_Plan plan_free

/* The jobs that need company, or the others. The part borrows from the plan, and the caller frees its `jobs`.
 */
Plan plan_part(const Plan *plan, bool needs_company);

/* Whether its values may stand beside the fleet's. */
static inline bool plan_compares(const Plan *plan) {
    return !plan->buffer_mib && !plan->is_together && plan->profile->kind != PROFILE_SMOKE;
}
