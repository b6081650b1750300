/* The broker's TLS, on both sides. Certificates come from the keeper. */
#pragma once

#include <openssl/ssl.h>

struct tls;

/* Call it before confinement: it has OpenSSL load its settings and providers. NULL if it fails. */
struct tls *tls_new(void);
void tls_forget_roots(struct tls *tls); /* they are read again when next needed */

/* Each is NULL if it fails. A server's app data may list protocols, as ALPN writes them. */
SSL *tls_serve(struct tls *tls, const char *host);   /* under a certificate for that name */
SSL *tls_connect(struct tls *tls, const char *host); /* verifies that name */
