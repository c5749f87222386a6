/* The work-items of a manifest's launch, and their groups. */
#pragma once

#include "agent/shared/manifest/manifest.h"

/* Checks the sizes, and sets up the tuning of the groups. */
bool range_prepare(Manifest *manifest, Error *error);

/* Refuses a number with commas between its thousands. */
bool range_check_commas(const Manifest *manifest, const char *source, Error *error);

/* Sets a launch's sizes for a shape, from the setting `global` or `reference-global`. `local_sizes` comes
 * with the shape's own. */
bool range_lay_out(const Manifest *manifest, Key global, const Shape *shape, size_t global_sizes[DIMENSIONS],
                   size_t local_sizes[DIMENSIONS], Error *error);
