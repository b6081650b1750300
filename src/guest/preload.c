#include "guest/preload.h"

#include "base/asset.h"
#include "base/file.h"
#include "guest/provision.h"
#include "preload/move.h"

#define PRELOADS "/etc/ld.so.preload"

enum { LIST_LIMIT = 1 << 16 };

void preload_install(void)
{
    const struct asset *library = asset_find("coppice-rename.so");
    provision_bytes(MOVE_LIBRARY, library->data, library->end - library->data);
    AUTO_BUF struct buf list = {0};
    /* A line that the user has commented out stays so. */
    if (!file_exists(MOVE_LIBRARY) ||
        (file_exists(PRELOADS) && !file_read(PRELOADS, LIST_LIMIT, &list, NULL)) ||
        strstr(buf_text(&list), MOVE_LIBRARY))
        return;
    if (list.length && list.data[list.length - 1] != '\n')
        buf_add_text(&list, "\n");
    buf_add_text(&list, MOVE_LIBRARY "\n");
    provision_file(PRELOADS, list.data);
}
