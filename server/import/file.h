/* Reads a file of any known format, going by its content. */
#pragma once

#include "server/import/batch.h"
#include "server/import/options.h"

/* Leaves the batch settled, and with at least one value. */
bool file_read_batch(const char *path, const ImportOptions *options, Batch *batch, Error *error);
