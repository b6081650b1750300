/* Certificates, as Incus knows servers and clients by them. */
#pragma once

#include "base/error.h"

#include <openssl/types.h>

/* These give SHA-256 in hex, which the caller frees. */
char *identity_fingerprint(const X509 *certificate);
char *identity_fingerprint_file(const char *path, struct error *error);
/* Writes a new key and its client certificate, for the owner alone. */
bool identity_create(const char *path, struct error *error);
