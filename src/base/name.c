#include "base/name.h"

#include "base/buf.h"

#include <string.h>

char *name_tidy(const char *typed)
{
    struct buf name = {0};
    buf_add_text(&name, "");
    for (const char *c = typed; *c;) {
        size_t run = strspn(c, "/_.");
        if (run && c > typed && c[run])
            buf_add_char(&name, '-');
        else
            buf_add(&name, c, MAX(run, 1));
        c += MAX(run, 1);
    }
    return buf_take(&name);
}
