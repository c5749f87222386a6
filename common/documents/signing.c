#include "common/documents/signing.h"

#include <string.h>

#include "common/text.h"

#define BASE64 sodium_base64_VARIANT_ORIGINAL
#define KEY_BYTES 32
#define PRIVATE_BEGIN "-----BEGIN PRIVATE KEY-----"

/* An Ed25519 key's DER form is a fixed prefix and then its 32 bytes (RFC 8410). */
static const unsigned char PRIVATE_PREFIX[] = {0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06,
                                               0x03, 0x2b, 0x65, 0x70, 0x04, 0x22, 0x04, 0x20};
static const unsigned char PUBLIC_PREFIX[] = {0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
                                              0x2b, 0x65, 0x70, 0x03, 0x21, 0x00};

KeyPair signing_generate(void) {
    KeyPair keys;
    crypto_sign_keypair(keys.public_key, keys.secret_key);
    return keys;
}

static char *to_pem(const char *label, const unsigned char *prefix, size_t prefix_size,
                    const unsigned char *key) {
    unsigned char der[sizeof PRIVATE_PREFIX + KEY_BYTES];
    char base64[sodium_base64_ENCODED_LEN(sizeof der, BASE64)];
    memcpy(mempcpy(der, prefix, prefix_size), key, KEY_BYTES);
    sodium_bin2base64(base64, sizeof base64, der, prefix_size + KEY_BYTES, BASE64);
    return text_format("-----BEGIN %s KEY-----\n%s\n-----END %s KEY-----\n", label, base64, label);
}

char *signing_private_pem(const KeyPair *keys) {
    unsigned char seed[crypto_sign_SEEDBYTES];
    crypto_sign_ed25519_sk_to_seed(seed, keys->secret_key);
    return to_pem("PRIVATE", PRIVATE_PREFIX, sizeof PRIVATE_PREFIX, seed);
}

char *signing_public_pem(const KeyPair *keys) {
    return to_pem("PUBLIC", PUBLIC_PREFIX, sizeof PUBLIC_PREFIX, keys->public_key);
}

static bool decode(const char *text, size_t length, const char *ignored, unsigned char *bytes, size_t size) {
    size_t decoded = 0;
    return sodium_base642bin(bytes, size, text, length, ignored, &decoded, NULL, BASE64) == 0 &&
           decoded == size;
}

bool signing_parse_private_pem(const char *pem, KeyPair *keys, Error *error) {
    unsigned char der[sizeof PRIVATE_PREFIX + KEY_BYTES];
    const char *begin = strstr(pem, PRIVATE_BEGIN);
    const char *base64 = begin ? begin + strlen(PRIVATE_BEGIN) : "";
    if (!decode(base64, strcspn(base64, "-"), " \t\r\n", der, sizeof der) ||
        memcmp(der, PRIVATE_PREFIX, sizeof PRIVATE_PREFIX) != 0)
        return fail(error, "not an unencrypted Ed25519 private key in PEM form");
    crypto_sign_seed_keypair(keys->public_key, keys->secret_key, der + sizeof PRIVATE_PREFIX);
    return true;
}

static Seal to_seal(const unsigned char *key, const unsigned char *signature) {
    Seal seal;
    sodium_bin2base64(seal.key, sizeof seal.key, key, crypto_sign_PUBLICKEYBYTES, BASE64);
    sodium_bin2base64(seal.signature, sizeof seal.signature, signature, crypto_sign_BYTES, BASE64);
    return seal;
}

Seal signing_seal(const KeyPair *keys, const char *body, size_t size) {
    unsigned char signature[crypto_sign_BYTES];
    crypto_sign_detached(signature, NULL, (const unsigned char *)body, size, keys->secret_key);
    return to_seal(keys->public_key, signature);
}

static bool decode_header(const char *name, const char *value, unsigned char *bytes, size_t size,
                          Error *error) {
    if (!value)
        return fail_invalid(error, "the %s header is missing", name);
    return decode(value, strlen(value), " \t", bytes, size) ||
           fail_invalid(error, "%s must be %zu bytes in standard base64", name, size);
}

bool signing_verify(const char *key, const char *signature, const char *body, size_t size, Seal *seal,
                    Error *error) {
    unsigned char key_bytes[crypto_sign_PUBLICKEYBYTES], signature_bytes[crypto_sign_BYTES];
    if (!decode_header(HEADER_KEY, key, key_bytes, sizeof key_bytes, error) ||
        !decode_header(HEADER_SIGNATURE, signature, signature_bytes, sizeof signature_bytes, error))
        return false;
    if (crypto_sign_verify_detached(signature_bytes, (const unsigned char *)body, size, key_bytes) != 0)
        return fail_invalid(error, HEADER_SIGNATURE " is not this key's signature of this body");
    *seal = to_seal(key_bytes, signature_bytes);
    return true;
}

Digest digest_of(const char *data, size_t size) {
    unsigned char hash[crypto_hash_sha256_BYTES];
    Digest digest;
    crypto_hash_sha256(hash, (const unsigned char *)data, size);
    sodium_bin2hex(digest.hex, sizeof digest.hex, hash, sizeof hash);
    return digest;
}

char *digest_shorten(const char *name, size_t most_bytes) {
    const int digits = 12;
    size_t length = strlen(name), kept = most_bytes - 1 - (size_t)digits;
    if (length <= most_bytes)
        return text_copy(name);
    while (kept > 0 && (name[kept] & 0xC0) == 0x80)
        kept--;
    return text_format("%.*s~%.*s", (int)kept, name, digits, digest_of(name, length).hex);
}

int digest_to_method(const void *data, size_t size) {
    Digest digest = digest_of(data, size);
    digest.hex[7] = '\0';
    return 1 + (int)strtol(digest.hex, NULL, 16);
}
