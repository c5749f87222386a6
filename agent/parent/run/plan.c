#include "agent/parent/run/plan.h"

#include <stdlib.h>

void plan_add(Plan *plan, Job job) {
    plan->jobs = allocated(reallocarray(plan->jobs, plan->count + 1, sizeof job));
    plan->jobs[plan->count++] = job;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        manifest_free(plan->jobs[i].manifest);
    free(plan->jobs);
    free(plan->broken_manifest);
    *plan = (Plan){0};
}

Plan plan_part(const Plan *plan, bool needs_company) {
    Plan part = *plan;
    part.jobs = NULL;
    part.count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->jobs[i].benchmark->needs_company == needs_company)
            plan_add(&part, plan->jobs[i]);
    return part;
}
