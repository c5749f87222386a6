/* Turns values into levels, and measures how much they move when nothing is wrong. */
#pragma once

#include "server/analysis/fleet.h"

#define Z_95 1.96

/* Taken for a spread about which nothing is known, and given the weight of one observation. */
#define ASSUMED_SPREAD 0.02

/* Drops the runs without a usable value, and moves the series that are then empty out of `count`. */
void levels_convert(Panel *panel);

double level_to_value(const Metric *metric, double level);

/* Sets the noise of each series, and a whole panel's noise, wander, swing, peers and runs. */
void levels_measure_noise(Panel *panel);

/* The standard deviation from run to run. Steps and spikes do not inflate it. Needs two levels. */
double levels_noise(const double *levels, size_t count);

/* The mean of the levels near the middle one. Of two that are far apart it takes the faster, since a
 * disturbance only ever slows a run. */
double levels_typical(const double *levels, size_t count, double noise);

/* The least difference that is worth a word: `least`, or more than rounding can cause. */
double levels_floor(const Panel *panel, double least);

/* The same for a difference between runs or devices, which must also be more than healthy hosts swing by. */
double levels_least_change(const Panel *panel, double least);

/* The figure that every page gives as the device's noise: its own, once it has the runs to show it. */
#define RUNS_TO_SHOW_NOISE 5
double levels_shown_noise(const Series *series);

/* Whether the runs from `start` up to `end`, which lie at `slow` and not at `normal`, are too few to count:
 * one alone, or so few that spikes would meet like that somewhere in the panel. */
bool levels_may_be_spikes(const Panel *panel, const Series *series, size_t start, size_t end, double normal,
                          double slow);

/* The same for `bad` runs anywhere among `runs`. They `agree` if they have one value. */
bool levels_may_be_chance(const Panel *panel, double spike_rate, size_t bad, size_t runs, bool agree);
