/*
 * A response's body in any pieces: a secret never gets through, and no byte is lost.
 * Seeds: tests/fuzz/seeds/scan
 */
#include "broker/http/scan.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct scan scan = {.counting = true};
    AUTO_BUF struct buf out = {0};
    const char *const *secrets = LIST("abab", "sk-secret", "secretary");
    for (const char *const *secret = secrets; *secret; secret++)
        scan_add_secret(&scan, *secret);
    for (size_t at = 0, step = size ? data[0] % 13 + 1 : 1; at < size; at += step) {
        AUTO_BUF struct buf piece = {0};
        buf_add(&piece, data + at, MIN(step, size - at));
        scan_body(&scan, &piece, at + step >= size);
        buf_add(&out, piece.data, piece.length);
    }
    REQUIRE(out.length == size && scan_take_tokens(&scan) >= 0);
    for (const char *const *secret = secrets; *secret; secret++)
        REQUIRE(!memmem(buf_text(&out), out.length, *secret, strlen(*secret)));
    scan_free(&scan);
    return 0;
}
