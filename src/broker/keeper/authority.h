/* The user's own certificate authority, in DATA/broker/ca.pem, which only their branches trust. */
#pragma once

#include "base/buf.h"
#include "base/paths.h"

struct authority;

/* Appends its certificate and OpenSSL's hash of its name, making the authority if there is none. */
bool authority_describe(const struct paths *paths, struct buf *certificate, struct buf *hash,
                        struct error *error);

struct authority *authority_open(const struct paths *paths, struct error *error);
void authority_free(struct authority *authority);
/* These append PEM, or nothing if they fail. Each authority_open() makes one key for all leaves. */
void authority_add_leaf_key(const struct authority *authority, struct buf *pem);
void authority_add_leaf(const struct authority *authority, const char *host, struct buf *pem);
