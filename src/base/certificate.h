/* Making X.509 certificates. */
#pragma once

#include <openssl/types.h>

/* `extensions` has names and values in turn. With a NULL issuer the certificate signs itself. */
X509 *certificate_issue(const char *name, EVP_PKEY *key, long days, const char *const *extensions,
                        X509 *issuer, EVP_PKEY *issuer_key);
