#include "broker/accounts/assertion.h"

#include "base/text.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

enum { LIFE_SECONDS = 3600 };

static bool sign(const char *pem, const struct buf *text, struct buf *signature)
{
    BIO *source = BIO_new_mem_buf(pem, -1);
    /* With an empty passphrase, an encrypted key fails and nobody is asked for one. */
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, (char[]){""}) : NULL;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t length = key ? (size_t)EVP_PKEY_get_size(key) : 0;
    bool ok = key && context && EVP_PKEY_is_a(key, "RSA") &&
              EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestSign(context, (unsigned char *)buf_reserve(signature, length), &length,
                             (const unsigned char *)text->data, text->length) == 1;
    if (ok)
        buf_commit(signature, length);
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(source);
    ERR_clear_error();
    return ok;
}

char *assertion_sign(const struct grant *grant, int64_t now)
{
    json_auto_t *header =
        json_pack("{ss ss ss*}", "alg", "RS256", "typ", "JWT", "kid", grant->private_key_id);
    json_auto_t *claims =
        json_pack("{ss* ss ss sI sI}", "iss", grant->client_email, "scope",
                  "https://www.googleapis.com/auth/cloud-platform", "aud", GOOGLE_TOKEN_URL, "iat",
                  (json_int_t)now, "exp", (json_int_t)now + LIFE_SECONDS);
    AUTO_BUF struct buf token = {0};
    AUTO_BUF struct buf signature = {0};
    oauth_add_unsigned_token(&token, header, claims);
    if (!sign(text_or(grant->private_key, ""), &token, &signature))
        return NULL;
    buf_add_char(&token, '.');
    oauth_add_base64(&token, signature.data, signature.length);
    return buf_take(&token);
}
