/* Words and spans of time, as people type them. */
#pragma once

#include "common/error.h"

/* How many letters `text` starts with. */
size_t phrase_word_length(const char *text);

/* Takes the first of `words` that comes next as a whole, in any case. Gives its place, or -1. */
int phrase_take_word(const char **text, const char *const *words);

/* Reads "90s", "30 min", "1.5h", "1h30m", "2 days". A unit is needed, but for 0. */
bool phrase_read_span(const char *text, double *seconds, Error *error);
