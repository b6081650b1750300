/* Ed25519 keys in OpenSSH's formats, each derived from a secret and a name. */
#pragma once

#include "base/buf.h"

struct ssh_key {
    unsigned char seed[32], public[32];
};

bool ssh_key_derive(const char *secret, const char *name, struct ssh_key *key);
void ssh_key_add_public(const struct ssh_key *key, struct buf *out);  /* "ssh-ed25519 AAAA..." */
void ssh_key_add_private(const struct ssh_key *key, struct buf *out); /* a whole identity file */
