/* Reads an INI file as people write one: any line ending, a BOM, indents, quotes, # and ; comments. */
#pragma once

#include "common/error.h"

typedef struct {
    const char *section, *name; /* in lower case, with dashes for underscores; "" before any section */
    const char *written_name;
    const char *value; /* valid UTF-8 */
    int line;
} IniPair;

/* The pair is borrowed. A failure ends the reading, and gets the file and the line put before it. */
typedef bool IniHandler(void *context, const IniPair *pair, Error *error);

bool ini_file_read(const char *path, IniHandler *handler, void *context, Error *error);
