/* Tokens and sign-in cookies: 256 random bits, of which only a digest is ever stored. */
#pragma once

#include "common/documents/signing.h"

typedef struct {
    char text[64];
} Secret;

/* The prefix tells a reader, or a scanner for leaked secrets, what it is. */
Secret secret_new(const char *prefix);
Digest secret_digest(const char *text);
