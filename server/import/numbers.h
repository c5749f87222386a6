/* Numbers with a decimal point or comma, and perhaps groups of thousands. */
#pragma once

#include "common/error.h"

/* The decimal mark, '.' or ',', if this number alone shows which it is; else 0. 1,234 does not. */
char numbers_evident_mark(const char *text);

/* `mark` settles what the number does not; 0 if nothing does. */
bool numbers_read(const char *text, char mark, double *number, Error *error);
