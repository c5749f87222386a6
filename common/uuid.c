#include "common/uuid.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>

Uuid uuid_from_bytes(const unsigned char bytes[UUID_BYTES]) {
    char hex[2 * UUID_BYTES + 1];
    Uuid uuid;
    sodium_bin2hex(hex, sizeof hex, bytes, UUID_BYTES);
    snprintf(uuid.text, sizeof uuid.text, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16,
             hex + 20);
    return uuid;
}

Uuid uuid_random(void) {
    unsigned char bytes[UUID_BYTES];
    randombytes_buf(bytes, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40; /* version 4 */
    bytes[8] = (bytes[8] & 0x3f) | 0x80; /* the standard variant */
    return uuid_from_bytes(bytes);
}

bool uuid_is_valid(const char *text) {
    for (const char *form = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"; *form; form++, text++)
        if (*form == '-' ? *text != '-' : !isxdigit((unsigned char)*text))
            return false;
    return *text == '\0';
}
