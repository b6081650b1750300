#include "engine/local/common/apparmor.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

bool apparmor_admit(struct error *error)
{
    AUTO_BUF struct buf label = {0};
    AUTO_BUF struct buf restricting = {0};
    file_read("/proc/self/attr/apparmor/current", 4096, &label, NULL);
    buf_trim_end(&label);
    if (text_equal(buf_text(&label), "unconfined") && geteuid() != 0)
        file_read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 64, &restricting, NULL);
    if (!text_starts(buf_text(&restricting), "1") &&
        !strstr(buf_text(&label), "unprivileged_userns"))
        return true;
    return error_set(error, "Run: coppice apparmor --install && coppice server stop",
                     "AppArmor denies user namespaces to programs without a profile, and Coppice "
                     "has none yet");
}
