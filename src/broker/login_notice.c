#include "broker/login_notice.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "notify/notify.h"

#include <time.h>

enum { QUIET_SECONDS = 600 };

struct notice {
    int64_t quiet_until;
};
CODEC(notice, FIELD(quiet_until));

void login_notice_denial(const struct branch *branch, const json_t *denial)
{
    static const struct setting in_memory = {.codec = notice_codec};
    const char *reason = record_text_or(denial, "reason", "");
    struct notice *notice = setting_get(branch, &in_memory);
    if (!text_ends(reason, ACCOUNT_ENDED_WORDS) || time(NULL) < notice->quiet_until)
        return;
    notice->quiet_until = time(NULL) + QUIET_SECONDS;
    notify_user(branch, "login", "%s; log in again", reason);
}
