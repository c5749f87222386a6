/* Most of a run is samples, which the server only keeps in the signed bytes. Turning each into a double would
 * be its largest cost. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* As document_parse, except that an array results[].samples comes out empty if it holds only plain numbers.
 * What it takes and refuses is the same; tests/fuzz/run.c holds it to that. `body` ends with a NUL. */
json_t *skim_parse(const char *body, size_t size, Error *error);
