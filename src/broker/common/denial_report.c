#include "broker/common/denial_report.h"

#include "base/text.h"
#include "broker/common/protocol.h"

enum { LONGEST_TEXT = 300 };

void denial_send(struct wire *server, const char *branch_id, const struct journal_entry *entry)
{
    if (!text_equal(entry->verdict, "denied") && !text_equal(entry->verdict, "refused"))
        return;
    AUTO_FREE char *host = text_safe_start(entry->host, "", LONGEST_TEXT),
                   *method = text_safe_start(entry->method, "", LONGEST_TEXT);
    AUTO_FREE char *path = text_safe_start(entry->target, "?", LONGEST_TEXT),
                   *reason = text_safe_start(entry->note, "", LONGEST_TEXT);
    broker_send(server, BROKER_DENIAL,
                PACK(denial, branch_id, entry->verdict, host, entry->port, method, path, reason),
                -1);
}
