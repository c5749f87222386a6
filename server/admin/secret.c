#include "server/admin/secret.h"

#include <stdio.h>
#include <string.h>

#define SECRET_BYTES 32
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

Secret secret_new(const char *prefix) {
    unsigned char bytes[SECRET_BYTES];
    char encoded[sodium_base64_ENCODED_LEN(SECRET_BYTES, BASE64)];
    Secret secret;
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2base64(encoded, sizeof encoded, bytes, sizeof bytes, BASE64);
    snprintf(secret.text, sizeof secret.text, "%s%s", prefix, encoded);
    return secret;
}

Digest secret_digest(const char *text) {
    return digest_of(text, strlen(text));
}
