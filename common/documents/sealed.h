/* A signed document as a file: the two signature headers, an empty line, and the signed bytes. An agent's
 * spool holds these, and the server imports them. */
#pragma once

#include "common/documents/signing.h"
#include "common/text.h"

typedef struct {
    Seal seal;
    Buffer body; /* the caller frees it */
} Sealed;

/* The file's content. The caller frees it. */
char *sealed_format(const KeyPair *keys, const char *body);

/* Whether the file starts as one does. */
bool sealed_is_file(const char *path);

/* ERROR_INVALID if the file is damaged: its signature is checked. */
bool sealed_read(const char *path, Sealed *sealed, Error *error);
