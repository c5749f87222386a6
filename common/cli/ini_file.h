/* Reads an INI file as people write one: any line ending, a BOM, indents, quotes, # and ; comments. */
#pragma once

#include "common/error.h"

#define INI_MOST_BYTES MIB

typedef struct {
    const char *section, *name; /* in lower case, with dashes for underscores; "" before any section */
    const char *written_name;
    const char *value;       /* valid UTF-8 */
    const char *whole_value; /* with its quotes and its comment */
    int line, section_line;
} IniPair;

/* The pair is borrowed. A failure ends the reading, and gets the file and the line put before it. */
typedef bool IniHandler(void *context, const IniPair *pair, Error *error);

bool ini_file_read(const char *path, IniHandler *handler, void *context, Error *error);

/* The same for text as file_read_text gives it. `path` only names it. */
bool ini_text_read(const char *path, const char *text, IniHandler *handler, void *context, Error *error);
