/* CSV cells (RFC 4180) that a spreadsheet will not run. */
#pragma once

#include "common/text.h"

/* Quotes where needed. Text that starts like a formula gets an apostrophe before it; so does such text
 * that already has apostrophes, so that a reader can always take exactly one off. */
void csv_append_text(Buffer *output, const char *text);

/* Takes that apostrophe off a cell that has been read. */
const char *csv_original_text(const char *cell);
