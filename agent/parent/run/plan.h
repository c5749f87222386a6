/* What a run measures on each device. */
#pragma once

#include "agent/parent/run/tool_job.h"
#include "agent/shared/manifest/manifest.h"
#include "agent/shared/profile.h"

typedef struct {
    const Benchmark *benchmark;
    Manifest *manifest; /* a custom benchmark's, which the plan owns; else NULL */
    size_t index;       /* a built-in one's, in the registry */
    unsigned wanted;    /* a bit for each metric */
    ToolJob *tool;      /* a command's, which the plan owns; else NULL */
} Job;

void job_free(Job *job);

/* The bit of `wanted` that gives a metric; 0 if the job has none such. A command's one bit gives all of its
 * metrics. */
unsigned job_bit_of(const Job *job, const char *metric);

/* A plan that burns has no jobs. */
typedef struct {
    double seconds;               /* 0 for no burn */
    unsigned phases;              /* a bit for each */
    long long most_temperature_c; /* 0 for the device's own limit */
} BurnPlan;

#define PLAN_MOST_JOBS 256 /* well inside what a run document holds */

#define BURN_SHORTEST "1 s"
#define BURN_LONGEST "24 h"
#define BURN_ALL_PHASES ((1U << PHASE_COUNT) - 1)

typedef struct {
    Job *jobs;
    size_t count;
    const Profile *profile;
    BurnPlan burn;
    bool retune, is_together;
    bool is_hasty; /* separate cards do everything at once, also where they share a link or the host */
    bool
        names_metrics; /* somebody asked for these, so each gets a result, even one that cannot be had here */
    long long buffer_mib;  /* 0 for the usual size */
    char *broken_manifest; /* what is wrong with the first such in the drop-in folder; each has been logged */
} Plan;

void plan_add(Plan *plan, Job job);
void plan_free(Plan *plan);
#define auto_Plan plan_free

/* A run goes through these in turn. */
typedef enum {
    PART_ALONE = 1,
    PART_COMPANY = 2,
    PART_COMMANDS = 4,
} Part;

/* The jobs of some parts. The result borrows from the plan, and the caller frees its `jobs`. */
Plan plan_part(const Plan *plan, unsigned parts);

/* Whether its values may stand beside the fleet's. */
static inline bool plan_compares(const Plan *plan) {
    return !plan->buffer_mib && !plan->is_together && plan->profile->kind != PROFILE_SMOKE;
}
