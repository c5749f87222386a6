/* The whole analysis of one metric in one cohort: every detector, in the order in which they depend on each
 * other.
 *
 * A host's signals depend on the other hosts only through the cohort's norms, which are those below and the
 * figures of the Panel. So with the norms of the whole given, a part of a cohort gets the signals that it
 * would get within the whole. */
#pragma once

#include "server/analysis/groups.h"
#include "server/analysis/places.h"
#include "server/analysis/rollouts.h"
#include "server/analysis/variance.h"
#include "server/analysis/verdicts.h"

/* Starts as {0}. */
typedef struct {
    Verdicts verdicts;
    Groups first, last; /* by where the series began, and by where they are */
} Norms;

void norms_free(Norms *norms);
#define auto_Norms norms_free

/* A part of a cohort has only its places. */
typedef struct {
    Places places;
    Band band;
    Variance variance; /* with no devices if the metric has no value, or is no speed */
} Report;

/* Uses the panel up: its series are reordered and their values changed. Learns the norms, unless it is a
 * part; then they are given, and without peers only failures are found. Adds to the evidence of the cohort's
 * rollouts. For `earlier`, see lasting.h. */
Report panel_analyse(Panel *panel, Norms *norms, const Signals *earlier, Rollouts *rollouts,
                     Signals *signals);
void report_free(Report *report);
