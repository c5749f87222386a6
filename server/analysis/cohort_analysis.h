/* The whole analysis of one cohort: its devices' health, each of its metrics, and what only all of those
 * together show. */
#pragma once

#include "server/analysis/crosscheck.h"
#include "server/analysis/panel.h"

typedef struct {
    Devices devices;
    Rollouts rollouts;
    Signals earlier, signals;
    Coverage *coverage; /* of each device */
} CohortAnalysis;

/* Of those among the devices that are in the cohort. `earlier` are the signals of the last pass, of any
 * cohort. */
CohortAnalysis cohort_analysis_begin(const Device *devices, size_t count, size_t cohort,
                                     const Signals *earlier);

/* See panel_analyse. */
Report cohort_analysis_add(CohortAnalysis *analysis, Panel *panel);

/* After this the signals are final, and the rollouts have all of their evidence. `absences` come from
 * presence.h. */
void cohort_analysis_finish(CohortAnalysis *analysis, const Signals *absences);

void cohort_analysis_free(CohortAnalysis *analysis);
