/* Regressions and improvements: what the course of a series means. */
#pragma once

#include "server/analysis/course.h"
#include "server/analysis/drivers.h"

/* A rise at the run `repaired_at` ended the device's time as an outlier, and is no improvement; 0 if none
 * did. */
void changes_find(const Panel *panel, const Series *series, const Course *course, const Verdicts *verdicts,
                  size_t repaired_at, Signals *signals);
