/* clfleet's own import format. */
#pragma once

#include "server/import/batch.h"
#include "server/import/options.h"

/* Gives ERROR_ABSENT if the text is not of this format. */
bool sheet_read(const char *text, const ImportOptions *options, Batch *batch, Error *error);
