#include "server/http/certificate.h"

#include <gnutls/gnutls.h>
#include <string.h>

#include "common/list.h"
#include "common/os/files.h"
#include "common/os/log.h"
#include "common/text.h"

struct Certificate {
    char *paths[2], *texts[2]; /* of the certificate, and of the key */
    _Atomic gnutls_certificate_credentials_t current;
    LIST_OF(gnutls_certificate_credentials_t)
    all; /* a connection may use an earlier one for as long as it lasts */
};

static gnutls_datum_t datum_of(char *text) {
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

bool certificate_renew(Certificate *certificate, Error *error) {
    AUTO_FREE char *chain = file_read_text(certificate->paths[0], MIB, error);
    AUTO_FREE char *key = chain ? file_read_text(certificate->paths[1], MIB, error) : NULL;
    if (!key || (text_equal(chain, certificate->texts[0]) && text_equal(key, certificate->texts[1])))
        return key;
    gnutls_certificate_credentials_t credentials = NULL;
    gnutls_datum_t data[] = {datum_of(chain), datum_of(key)};
    gnutls_certificate_allocate_credentials(&credentials);
    int result =
        gnutls_certificate_set_x509_key_mem(allocated(credentials), &data[0], &data[1], GNUTLS_X509_FMT_PEM);
    if (result < 0) {
        gnutls_certificate_free_credentials(credentials);
        return fail_invalid(
            error,
            "'tls-cert' must hold certificates in PEM, the server's first, and 'tls-key' that one's key in "
            "PEM, without a passphrase: %s",
            gnutls_strerror(result));
    }
    if (certificate->current)
        log_info("Took up the renewed certificate in %s.", certificate->paths[0]);
    list_add(&certificate->all, credentials);
    certificate->current = credentials;
    text_replace(&certificate->texts[0], chain);
    text_replace(&certificate->texts[1], key);
    return true;
}

Certificate *certificate_load(const char *certificate_path, const char *key_path, Error *error) {
    Certificate *certificate = allocated(calloc(1, sizeof *certificate));
    certificate->paths[0] = text_copy(certificate_path);
    certificate->paths[1] = text_copy(key_path);
    if (certificate_renew(certificate, error))
        return certificate;
    certificate_free(certificate);
    return NULL;
}

void certificate_free(Certificate *certificate) {
    if (!certificate)
        return;
    for (size_t i = 0; i < certificate->all.count; i++)
        gnutls_certificate_free_credentials(certificate->all.items[i]);
    for (size_t i = 0; i < COUNT_OF(certificate->paths); i++) {
        free(certificate->paths[i]);
        free(certificate->texts[i]);
    }
    free(certificate->all.items);
    free(certificate);
}

void certificate_present(const Certificate *certificate, void *session) {
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->current);
}
