/* The formats are those of RFC 8709 and of PROTOCOL.key in OpenSSH's sources. */
#include "access/ssh_key.h"

#include "base/base64.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#define KEY_TYPE "ssh-ed25519"

enum { BLOCK_SIZE = 8, BYTES_PER_LINE = 51 };

bool ssh_key_derive(const char *secret, const char *name, struct ssh_key *key)
{
    if (!HMAC(EVP_sha256(), secret, (int)strlen(secret), (const unsigned char *)name, strlen(name),
              key->seed, NULL))
        return false;
    EVP_PKEY *pair =
        EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, key->seed, sizeof key->seed);
    bool ok = pair && EVP_PKEY_get_raw_public_key(pair, key->public, &(size_t){sizeof key->public});
    EVP_PKEY_free(pair);
    return ok;
}

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){htonl(number)}, sizeof number);
}

static void add_bytes(struct buf *out, const void *bytes, size_t length)
{
    add_number(out, length);
    buf_add(out, bytes, length);
}

static void add_text(struct buf *out, const char *text)
{
    add_bytes(out, text, strlen(text));
}

static void add_public_blob(const struct ssh_key *key, struct buf *out)
{
    add_text(out, KEY_TYPE);
    add_bytes(out, key->public, sizeof key->public);
}

void ssh_key_add_public(const struct ssh_key *key, struct buf *out)
{
    AUTO_BUF struct buf blob = {0};
    add_public_blob(key, &blob);
    buf_add_text(out, KEY_TYPE " ");
    base64_encode(blob.data, blob.length, out);
}

void ssh_key_add_private(const struct ssh_key *key, struct buf *out)
{
    static const char magic[] = "openssh-key-v1";
    AUTO_BUF struct buf public = {0};
    AUTO_BUF struct buf private = {0};
    AUTO_BUF struct buf file = {0};
    add_public_blob(key, &public);
    add_number(&private, 0); /* two equal numbers show that it was deciphered */
    add_number(&private, 0);
    add_public_blob(key, &private);
    add_bytes(&private, key, sizeof *key);
    add_text(&private, "coppice");
    for (char padding = 1; private.length % BLOCK_SIZE; padding++)
        buf_add_char(&private, padding);

    buf_add(&file, magic, sizeof magic);
    add_text(&file, "none"); /* the cipher, how its key is derived, and with what options */
    add_text(&file, "none");
    add_text(&file, "");
    add_number(&file, 1);
    add_bytes(&file, public.data, public.length);
    add_bytes(&file, private.data, private.length);

    buf_add_text(out, "-----BEGIN OPENSSH PRIVATE KEY-----\n");
    for (size_t at = 0; at < file.length; at += BYTES_PER_LINE) {
        base64_encode(file.data + at, MIN(BYTES_PER_LINE, file.length - at), out);
        buf_add_char(out, '\n');
    }
    buf_add_text(out, "-----END OPENSSH PRIVATE KEY-----\n");
}
