#include "agent/parent/run/plan.h"

#include <stdlib.h>

void job_free(Job *job) {
    manifest_free(job->manifest);
    tool_job_free(job->tool);
}

unsigned job_bit_of(const Job *job, const char *metric) {
    for (size_t i = 0; job->benchmark->metrics[i].name; i++)
        if (text_equal(job->benchmark->metrics[i].name, metric))
            return 1U << i;
    return job->tool && text_starts_with(metric, job->tool->tool->prefix);
}

void plan_add(Plan *plan, Job job) {
    plan->jobs = allocated(reallocarray(plan->jobs, plan->count + 1, sizeof job));
    plan->jobs[plan->count++] = job;
}

void plan_free(Plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        job_free(&plan->jobs[i]);
    free(plan->jobs);
    free(plan->broken_manifest);
    *plan = (Plan){0};
}

Plan plan_part(const Plan *plan, unsigned parts) {
    Plan part = *plan;
    part.jobs = NULL;
    part.count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (parts & (plan->jobs[i].tool                       ? PART_COMMANDS
                     : plan->jobs[i].benchmark->needs_company ? PART_COMPANY
                                                              : PART_ALONE))
            plan_add(&part, plan->jobs[i]);
    return part;
}
