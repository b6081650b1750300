#include "base/environment.h"

#include "base/mem.h"

#include <unistd.h>

enum { MOST_BYTES = 256 << 10 };

json_t *environment_find(void)
{
    json_t *all = json_object();
    size_t room = MOST_BYTES;
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strlen(*entry) > room)
            continue;
        room -= strlen(*entry);
        AUTO_FREE char *name = mem_strndup(*entry, equals - *entry);
        json_object_set_new(all, name, json_string(equals + 1));
    }
    return all;
}
