/* The whole analysis of one cohort: its devices' health, each of its metrics, and what only all of those
 * together show. Or the same for some of its hosts, by the norms of the whole; see panel.h. */
#pragma once

#include "server/analysis/crosscheck.h"
#include "server/analysis/panel.h"

/* The norms that are of no one metric. They start as {NAN}. */
typedef struct {
    double usual_nvlinks;
    Design design;
} CohortNorms;

typedef struct {
    Devices devices;
    bool is_part;
    CohortNorms norms;
    Rollouts rollouts; /* a part has none */
    Signals earlier, signals;
    Coverage *coverage; /* of each device */
} CohortAnalysis;

/* Of those among the devices that are in the cohort. `earlier` are the signals of the last pass, of any
 * cohort. If `given` is not NULL the devices are a part, and it is taken over. */
CohortAnalysis cohort_analysis_begin(const Device *devices, size_t count, size_t cohort,
                                     const Signals *earlier, const CohortNorms *given);

/* See panel_analyse. */
Report cohort_analysis_add(CohortAnalysis *analysis, Panel *panel, Norms *norms);

/* After this the signals are final, and the rollouts have all of their evidence. `absences` come from
 * presence.h. */
void cohort_analysis_finish(CohortAnalysis *analysis, const Signals *absences);

void cohort_analysis_free(CohortAnalysis *analysis);
