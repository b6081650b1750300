#include "base/user_env.h"

#include "base/codec.h"
#include "base/text.h"

#include <unistd.h>

json_t *user_env_find(void)
{
    json_t *found = json_object();
    struct strv wanted =
        strv_borrow(LIST("TZ", "TZDIR", "LANG", "LANGUAGE", "LOCPATH", "LOCALE_ARCHIVE", "SHELL"));
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = mem_strndup(*entry, strcspn(*entry, "="));
        const char *value = text_or(getenv(name), "");
        if (text_equal(name, "TZ") && !*value) /* as the C library reads it */
            value = "UTC";
        if (*value && (strv_contains(&wanted, name) || text_starts(name, "LC_")))
            json_object_set_new(found, name, codec_text(value));
    }
    return found;
}
