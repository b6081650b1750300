#include "personal/zone.h"

#include "base/file.h"
#include "base/text.h"
#include "link/personal_order.h"
#include "link/protocol.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 1 << 20 };

/* The name that a path, or else the links from it, gives; or "" for a copy of a zone's file. */
static char *name_of(const char *path)
{
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) < 0)
        *target = '\0';
    AUTO_FREE char *real = realpath(path, NULL);
    EACH_OF (spelling, path, target, real) {
        const char *folder = strstr(*spelling, "/zoneinfo/");
        const char *name = folder ? folder + strlen("/zoneinfo/") : "localtime";
        if (!text_equal(name, "localtime"))
            return mem_strdup(name);
    }
    return mem_strdup("");
}

bool zone_order(const char *setting, const char *folder, struct buf *orders)
{
    setting = setting ? setting + (*setting == ':') : "";
    if (!*setting || text_equal(setting, "localtime"))
        setting = "/etc/localtime";
    bool is_path = *setting == '/';
    AUTO_FREE char *path =
        is_path ? mem_strdup(setting) : mem_printf("%s/%s", text_or(folder, ZONES), setting);
    AUTO_FREE char *name = is_path ? name_of(path) : mem_strdup(setting);
    EACH_OF (usual, "UTC", "Etc/UTC", "UTC0")
        if (text_equal(name, *usual))
            return true;
    AUTO_BUF struct buf rules = {0};
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read(path, MOST_BYTES, &rules, NULL) && text_starts(buf_text(&rules), "TZif")) {
        order_add(orders, "zone", strstr(name, "..") ? "" : name, rules.data, rules.length);
        return true;
    }
    if (is_path)
        return text_equal(path, "/etc/localtime");
    /* A rule such as JST-9, or a name that only the branch may know. */
    order_add(orders, "variable", "TZ", setting, strlen(setting));
    return strpbrk(setting, "0123456789");
}
