/* A command as a benchmark: what to start for some devices, and the results that its output gives each. */
#pragma once

#include "agent/parent/run/run.h"
#include "agent/shared/benchmark.h"
#include "common/tools/output.h"

typedef struct {
    Tool *tool;
    Benchmark benchmark;       /* with one metric, which says whether it passed */
    LIST_OF(Metric *) metrics; /* that its outputs have given; results point at them */
    Texts owned;
} ToolJob;

/* NULL on a mistake. `text` is that of the manifest. */
ToolJob *tool_job_load(const char *path, const char *text, Error *error);
void tool_job_free(ToolJob *job);

/* The words for a keeper. `indexes` has each device's place among those of its driver. */
Texts tool_job_words(const ToolJob *job, const Run *runs, const size_t *indexes, size_t count);

/* Gives the run only the result that says why there are no others. */
void tool_job_give_up(const ToolJob *job, Run *run, Reason reason, const char *message);

/* Gives each run its results. `mishap` says how the program ended amiss, and is NULL if it did not. */
void tool_job_add_results(ToolJob *job, const char *printed, Reason reason, const char *mishap, Run *runs,
                          size_t count);
