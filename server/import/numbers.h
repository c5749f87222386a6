/* Numbers with a decimal point or comma, and perhaps groups of thousands. */
#pragma once

#include "common/error.h"

/* What a file's numbers have shown of its decimal mark. `given` is the user's word, or 0. */
typedef struct {
    char given;
    bool has_point, has_comma;
} Marks;

/* Notes the mark, if this number alone shows which it is. 1,234 does not. */
void numbers_survey(Marks *marks, const char *text);

/* `mark` settles what the number does not; 0 if nothing does. */
bool numbers_read(const char *text, char mark, double *number, Error *error);

/* The same for a cell of a file whose numbers have all been surveyed. */
bool numbers_read_cell(const char *text, const Marks *marks, char delimiter, double *number, Error *error);

/* An empty cell leaves `method` as it is. */
bool numbers_read_method(const char *text, int *method, Error *error);

/* Reads --decimal, which may be NULL. */
bool numbers_read_option(const char *decimal, char *mark, Error *error);
