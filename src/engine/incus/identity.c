#include "engine/incus/identity.h"

#include "base/certificate.h"
#include "base/file.h"

#include <openssl/pem.h>

enum { DAYS = 3650, FILE_LIMIT = 1 << 20 };

char *identity_fingerprint(const X509 *certificate)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    X509_digest(certificate, EVP_sha256(), digest, &length);
    struct buf hex = {0};
    for (unsigned i = 0; i < length; i++)
        buf_printf(&hex, "%02x", digest[i]);
    return buf_take(&hex);
}

char *identity_fingerprint_file(const char *path, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (!file_read(path, FILE_LIMIT, &text, error))
        return NULL;
    BIO *input = BIO_new_mem_buf(buf_text(&text), (int)text.length);
    X509 *certificate = PEM_read_bio_X509(input, NULL, NULL, NULL);
    char *fingerprint = certificate ? identity_fingerprint(certificate) : NULL;
    X509_free(certificate);
    BIO_free(input);
    if (!fingerprint)
        error_set(error, NULL, "%s holds no certificate in PEM", path);
    return fingerprint;
}

bool identity_create(const char *path, struct error *error)
{
    EVP_PKEY *key = EVP_EC_gen("P-384");
    X509 *certificate = key ? certificate_issue("coppice", key, DAYS,
                                                LIST("basicConstraints", "critical,CA:FALSE",
                                                     "extendedKeyUsage", "clientAuth"),
                                                NULL, key)
                            : NULL;
    BIO *output = BIO_new(BIO_s_mem());
    char *text = NULL;
    long length = certificate && PEM_write_bio_X509(output, certificate) &&
                          PEM_write_bio_PrivateKey(output, key, NULL, NULL, 0, NULL, NULL)
                      ? BIO_get_mem_data(output, &text)
                      : 0;
    bool ok = length > 0 ? file_replace(path, text, length, 0600, error)
                         : error_set(error, NULL, "cannot make a client certificate");
    BIO_free(output);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok;
}
