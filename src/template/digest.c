/* SHA-256 through libcrypto. */
#include "template/digest.h"

#include <openssl/evp.h>
#include <stdio.h>

struct digest digest_of(const void *bytes, size_t length)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(bytes, length, sum, NULL, EVP_sha256(), NULL))
        abort();
    struct digest digest;
    for (size_t i = 0; i < sizeof digest.hex / 2; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", sum[i]);
    return digest;
}

void digest_add_text(struct buf *input, const char *text)
{
    if (text)
        buf_printf(input, "%zu:%s", strlen(text), text);
    else
        buf_add_char(input, '-');
}
