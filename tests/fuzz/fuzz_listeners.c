/* Any list of ports from a guest: what comes of it is bounded, in order, and safe to show. */
#include "access/listeners.h"
#include "base/record.h"
#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, data, size);
    json_auto_t *listeners = listeners_parse(buf_text(&text));
    int64_t last = 0;
    size_t i;
    const json_t *listener;
    json_array_foreach (listeners, i, listener) {
        const char *program = record_text_or(listener, "program", "");
        AUTO_FREE char *safe = text_safe(program, TEXT_ONE_LINE);
        int64_t port = record_int(listener, "port");
        if (i >= LISTENERS_LIMIT || port <= last || port > PORT_MAX || !text_equal(safe, program) ||
            !record_text(listener, "address"))
            abort();
        last = port;
    }
    return 0;
}
