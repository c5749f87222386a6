/* A manifest's regular expressions, and its texts with {names} in them. Only pattern.c calls PCRE2. */
#pragma once

#include "common/error.h"
#include "common/text.h"

typedef struct Pattern Pattern;

/* NULL on a mistake, which the error places. */
Pattern *pattern_compile(const char *text, Error *error);
void pattern_free(Pattern *pattern);

/* Sets a key in `names` for each of its named groups. */
void pattern_list_groups(const Pattern *pattern, json_t *names);
bool pattern_has_group(const Pattern *pattern, const char *name);

/* The walk through one line's matches. Starts with its first three fields. */
typedef struct {
    const Pattern *pattern;
    const char *line;
    size_t length;
    size_t count;      /* of the matches so far */
    size_t start, end; /* of the last one */
    bool has_given_up; /* since the pattern took too many steps */
} Search;

/* False after the last match. The groups of a match can be read until the pattern is used again. */
bool pattern_next(Search *search);

/* Where a group lies in the line. NULL if it took no part in the match. */
const char *pattern_group(const Search *search, const char *name, size_t *length);

/* Gives each named group's text to the variable of its name, and "" to those that took no part. */
void pattern_set_variables(const Search *search, json_t *variables);

/* Replaces each {name} by that variable; {{ is a brace. NULL if one is missing. The caller frees it. */
char *pattern_fill(const char *text, json_t *variables, Error *error);
