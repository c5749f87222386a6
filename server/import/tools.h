/* The readers of other tools' files. Each gives ERROR_ABSENT if the text is not of its format. */
#pragma once

#include "server/import/options.h"

/* Its results-summary.jsonl, or one node's results-summary.json. */
bool superbench_read(const char *text, const Origin *origin, Batch *batch, Error *error);

/* A performance log of ReFrame 3 or 4. */
bool reframe_read(const char *text, const ImportOptions *options, Batch *batch, Error *error);

/* A tool's saved output, by its manifest. With a NULL `tool`, by the shipped one that recognises it. */
bool saved_output_read(const char *text, const Tool *tool, const Origin *origin, Batch *batch, Error *error);
