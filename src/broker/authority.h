/* The user's own certificate authority, in DATA/broker/ca.pem, which only their branches trust. */
#pragma once

#include "base/buf.h"
#include "base/paths.h"

#include <openssl/ssl.h>

/* For TLS 1.3 on both sides, the fastest first. */
#define BROKER_CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"

struct authority;

/* Appends its certificate and OpenSSL's hash of its name, making the authority if there is none. */
bool authority_describe(const struct paths *paths, struct buf *certificate, struct buf *hash,
                        struct error *error);

struct authority *authority_open(const struct paths *paths, struct error *error);
void authority_free(struct authority *authority);
/*
 * The server's side of a TLS connection, under a certificate for `host`. NULL if that fails. Its
 * app data may list the protocols to choose from, as ALPN writes them.
 */
SSL *authority_serve(struct authority *authority, const char *host);
