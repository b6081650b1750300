#include "broker/policy/withheld.h"

#include "base/record.h"

/* A path that a server might read in several ways counts, if it has the prefix's first part. */
bool withheld_covers(const struct route *route, const char *target)
{
    AUTO_STRV struct strv prefixes = {0};
    record_unpack_list(json_object_get(route->auth, "withheld"), &prefixes);
    EACH (prefix, prefixes.items, prefixes.count) {
        AUTO_FREE char *first = mem_strndup(*prefix + 1, strcspn(*prefix + 1, "/"));
        AUTO_FREE char *path = mem_strndup(target, strcspn(target, "?"));
        rule_percent_decode(path);
        if (strcasestr(path, first) &&
            rule_covers_request(&(struct rule){.path = *prefix}, "", target, true))
            return true;
    }
    return false;
}
