/* Through libmd: loading libcrypto would double the time that a command takes to start. */
#include "base/digest.h"

#include <sha2.h>

struct digest digest_of(const void *bytes, size_t length)
{
    struct digest digest;
    SHA256Data(bytes, length, digest.hex);
    return digest;
}

void digest_add_text(struct buf *input, const char *text)
{
    if (text)
        buf_printf(input, "%zu:%s", strlen(text), text);
    else
        buf_add_char(input, '-');
}
