/* Reads a file of any known format, going by its content. */
#pragma once

#include "server/import/batch.h"
#include "server/import/options.h"
#include "server/import/source.h"

/* Leaves the batch settled, and with at least one value. */
bool file_read_batch(const char *path, const ImportOptions *options, Batch *batch, Error *error);

/* The same for a file that has been read already. */
bool file_read_source(const char *path, const SourceFile *source, const ImportOptions *options, Batch *batch,
                      Error *error);
