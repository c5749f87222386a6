/* The whole analysis of one metric in one cohort: every detector, in the order in which they depend on each
 * other. */
#pragma once

#include "server/analysis/places.h"
#include "server/analysis/rollouts.h"
#include "server/analysis/variance.h"
#include "server/analysis/verdicts.h"

typedef struct {
    Verdicts verdicts;
    Places places;
    Band band;
    Variance variance; /* with no devices if the metric has no value, or is no speed */
} Report;

/* Uses the panel up: its series are reordered and their values changed. Adds to the evidence of the cohort's
 * rollouts. For `earlier`, see lasting.h. */
Report panel_analyse(Panel *panel, const Signals *earlier, Rollouts *rollouts, Signals *signals);
void report_free(Report *report);
