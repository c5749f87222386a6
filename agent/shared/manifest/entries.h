/* The first half of loading a manifest: sorts its lines into settings, sizes, arguments and tuned names. */
#pragma once

#include "agent/shared/manifest/manifest.h"

/* `manifest->path` is the file. */
bool entries_read(Manifest *manifest, Error *error);

/* The manifest takes over `text`. */
char *entries_keep(Manifest *manifest, char *text);

bool entries_add_axis(Manifest *manifest, Axis axis, Error *error);
