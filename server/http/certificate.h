/* The server's TLS certificate and key, which may be renewed on disk while it runs. */
#pragma once

#include "common/error.h"

typedef struct Certificate Certificate;

/* NULL on failure. */
Certificate *certificate_load(const char *certificate_path, const char *key_path, Error *error);
void certificate_free(Certificate *certificate);

/* Takes the files up if they have changed. While they do not fit each other, it fails and keeps the last pair
 * that did. Only one thread may call it. */
bool certificate_renew(Certificate *certificate, Error *error);

/* Before the handshake of a gnutls_session_t. */
void certificate_present(const Certificate *certificate, void *session);
