#include "broker/common/denial_report.h"

#include "base/text.h"
#include "broker/common/protocol.h"

enum { LONGEST_TEXT = 300 };

static char *shorten(const char *text, const char *stops)
{
    struct buf safe = {0};
    if (text)
        text_add_safe(&safe, text, MIN(strcspn(text, stops), LONGEST_TEXT), TEXT_ONE_LINE);
    return text ? buf_take(&safe) : NULL;
}

void denial_send(struct wire *server, const char *branch_id, const struct journal_entry *entry)
{
    if (!text_equal(entry->verdict, "denied") && !text_equal(entry->verdict, "refused"))
        return;
    AUTO_FREE char *host = shorten(entry->host, ""), *method = shorten(entry->method, "");
    AUTO_FREE char *path = shorten(entry->target, "?"), *reason = shorten(entry->note, "");
    broker_send(server, BROKER_DENIAL,
                PACK(denial, branch_id, entry->verdict, host, entry->port, method, path, reason),
                -1);
}
