/* Any opening bytes, also behind a TLS record's header: more bytes never change a server name. */
#include "broker/http/greeting.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const char *bytes, size_t length)
{
    AUTO_BUF struct buf early = {0};
    AUTO_BUF struct buf late = {0};
    enum greeting first = greeting_read(bytes, length - length / 4, &early);
    enum greeting second = greeting_read(bytes, length, &late);
    if (strlen(buf_text(&late)) != late.length ||
        (first == GREETING_TLS &&
         (second != first || strcmp(buf_text(&early), buf_text(&late)) != 0)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check((const char *)data, size);
    enum { UP_TO_EXTENSIONS = 38, HEADERS = 9 };
    size_t hello = UP_TO_EXTENSIONS + 2 + size, record = hello + 4;
    AUTO_BUF struct buf wrapped = {0};
    buf_add(&wrapped,
            (uint8_t[HEADERS + UP_TO_EXTENSIONS]){22, 3, 1, record >> 8, record, 1, 0, hello >> 8,
                                                  hello},
            HEADERS + UP_TO_EXTENSIONS);
    buf_add(&wrapped, (uint8_t[]){size >> 8, size}, 2);
    buf_add(&wrapped, data, size);
    check(wrapped.data, wrapped.length);
    return 0;
}
