/* UUIDs in their 36-character form. */
#pragma once

#include "common/base.h"

#define UUID_BYTES 16

typedef struct {
    char text[37];
} Uuid;

Uuid uuid_from_bytes(const unsigned char bytes[UUID_BYTES]);
Uuid uuid_random(void);
bool uuid_is_valid(const char *text);
