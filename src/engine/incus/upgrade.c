#include "engine/incus/upgrade.h"

#include "base/base64.h"
#include "base/record.h"
#include "base/text.h"

#include <sys/random.h>

enum { HEAD_LIMIT = 16 * 1024 };

void upgrade_request(const char *target, const char *protocol, struct buf *out)
{
    buf_printf(out,
               "GET %s HTTP/1.1\r\nHost: incus\r\nUser-Agent: coppice/" PACKAGE_VERSION "\r\n"
               "Connection: Upgrade\r\nUpgrade: %s\r\n",
               target, protocol);
    char key[16] = {0};
    if (text_equal(protocol, "websocket") && getrandom(key, sizeof key, 0) > 0) {
        buf_add_text(out, "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ");
        base64_encode(key, sizeof key, out);
        buf_add_text(out, "\r\n");
    }
    buf_add_text(out, "\r\n");
}

long upgrade_parse(const char *bytes, size_t length, struct error *error)
{
    static const char agreed[] = "HTTP/1.1 101";
    const char *end = memmem(bytes, MIN(length, HEAD_LIMIT), "\r\n\r\n", 4);
    if (!end && length < HEAD_LIMIT)
        return 0;
    size_t head = end ? (size_t)(end - bytes) + 4 : length;
    if (end && head > strlen(agreed) && memcmp(bytes, agreed, strlen(agreed)) == 0)
        return (long)head;
    json_auto_t *body = json_loadb(bytes + head, length - head, JSON_DISABLE_EOF_CHECK, NULL);
    AUTO_FREE char *status = mem_strndup(bytes, MIN(head, 80));
    status[strcspn(status, "\r\n")] = '\0';
    AUTO_FREE char *reason = text_safe(record_text_or(body, "error", status), TEXT_ONE_LINE);
    error_set(error, NULL, "%s", reason);
    return -1;
}
