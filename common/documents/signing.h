/* Ed25519 signatures over exact bytes, PEM keys that OpenSSL reads, and SHA-256 digests. */
#pragma once

#include <sodium.h>

#include "common/error.h"

#define HEADER_KEY "Clfleet-Key"
#define HEADER_SIGNATURE "Clfleet-Signature"

typedef struct {
    unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
    unsigned char secret_key[crypto_sign_SECRETKEYBYTES];
} KeyPair;

/* The values of the two headers, in standard base64. */
typedef struct {
    char key[sodium_base64_ENCODED_LEN(crypto_sign_PUBLICKEYBYTES, sodium_base64_VARIANT_ORIGINAL)];
    char signature[sodium_base64_ENCODED_LEN(crypto_sign_BYTES, sodium_base64_VARIANT_ORIGINAL)];
} Seal;

typedef struct {
    char hex[2 * crypto_hash_sha256_BYTES + 1];
} Digest;

KeyPair signing_generate(void);

/* PKCS #8 and SubjectPublicKeyInfo. The caller frees the text. */
char *signing_private_pem(const KeyPair *keys);
char *signing_public_pem(const KeyPair *keys);
bool signing_parse_private_pem(const char *pem, KeyPair *keys, Error *error);

Seal signing_seal(const KeyPair *keys, const char *body, size_t size);

/* Checks two header values, which may be NULL, against the body, and copies them into `seal`. */
bool signing_verify(const char *key, const char *signature, const char *body, size_t size, Seal *seal,
                    Error *error);

Digest digest_of(const char *data, size_t size);

/* A copy of `name` that has at most so many bytes. One that is cut ends in ~ and a digest of the whole, so
 * that two stay two. The caller frees it. */
char *digest_shorten(const char *name, size_t most_bytes);

/* A `method` that follows from the bytes. Changing it would end the series of every manifest. */
int digest_to_method(const void *data, size_t size);
