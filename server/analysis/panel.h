/* The whole analysis of one metric in one cohort: every detector, in the order in which they depend on each
 * other. */
#pragma once

#include "server/analysis/drivers.h"
#include "server/analysis/places.h"
#include "server/analysis/variance.h"

typedef struct {
    Verdicts verdicts;
    Places places;
    Band band;
    Variance variance; /* with no devices if the metric has no value, or is no speed */
} Report;

/* Uses the panel up: its series are reordered and their values changed. */
Report panel_analyse(Panel *panel, Signals *signals);
void report_free(Report *report);
