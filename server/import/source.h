/* A file to import, as text. */
#pragma once

#include "common/error.h"
#include "common/os/clock.h"
#include "common/text.h"

/* Starts as {0}. The caller frees `content` either way. */
typedef struct {
    Buffer content;
    const char *text; /* without a BOM or a NUL; not checked to be UTF-8 */
    Moment modified_at;
} SourceFile;

/* Unpacks gzip, and converts UTF-16, or `encoding` if that is not NULL. */
bool source_read(const char *path, const char *encoding, SourceFile *source, Error *error);

/* Pasting and joining files leaves characters that nobody sees, and that would make one name two. This takes
 * them out and trims the text, in place, and returns the new start. */
char *source_tidy(char *text);

/* Programs print inf or NaN as a bare word, which is not JSON. This gives a copy with null for each word of
 * those `letters` that follows `key` and any `blanks`. The caller frees it. */
char *source_without_bare_words(const char *text, const char *key, const char *blanks, const char *letters);
