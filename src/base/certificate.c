#include "base/certificate.h"

#include <openssl/x509v3.h>
#include <stdbool.h>

enum { DAY = 24 * 3600 };

X509 *certificate_issue(const char *name, EVP_PKEY *key, long days, const char *const *extensions,
                        X509 *issuer, EVP_PKEY *issuer_key)
{
    X509 *certificate = X509_new();
    BIGNUM *serial = BN_new();
    issuer = issuer ? issuer : certificate;
    bool ok = certificate && serial && X509_set_version(certificate, X509_VERSION_3) &&
              BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
              BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY) &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), days * DAY) &&
              X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_UTF8,
                                         (const unsigned char *)name, -1, -1, 0) &&
              X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
              X509_set_pubkey(certificate, key);
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; ok && *extensions; extensions += 2) {
        X509_EXTENSION *extension = X509V3_EXT_conf(NULL, &context, extensions[0], extensions[1]);
        ok = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
    }
    BN_free(serial);
    if (ok && X509_sign(certificate, issuer_key, EVP_sha256()))
        return certificate;
    X509_free(certificate);
    return NULL;
}
