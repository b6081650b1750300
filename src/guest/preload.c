#include "guest/preload.h"

#include "base/asset.h"
#include "base/file.h"
#include "guest/provision.h"
#include "preload/move.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PRELOADS "/etc/ld.so.preload"

enum { LIST_LIMIT = 1 << 16 };

/* Any user can make a draft that claims any origin, so each goes back with its owner's rights. */
static void put_back(int drafts, const char *name)
{
    struct stat owner;
    if (fstatat(drafts, name, &owner, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(owner.st_mode) ||
        setgroups(0, NULL) < 0 || setgid(owner.st_gid) < 0 || setuid(owner.st_uid) < 0)
        return;
    AUTO_FREE char *link = mem_printf("%s/" MOVE_ORIGIN, name);
    AUTO_FD int origin = openat(drafts, link, O_RDONLY | O_DIRECTORY);
    move_put_back(drafts, name, origin);
}

void preload_put_back(void)
{
    AUTO_FD int drafts = open(MOVE_DRAFTS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRV struct strv names = file_names(MOVE_DRAFTS);
    EACH (name, names.items, names.count) {
        pid_t child = fork();
        if (child == 0) {
            put_back(drafts, *name);
            _exit(0);
        }
        if (child > 0)
            waitpid(child, NULL, 0);
    }
}

void preload_install(void)
{
    file_make_dirs(MOVE_DRAFTS, 0755, NULL);
    provision_mode(MOVE_DRAFTS, S_ISVTX | ACCESSPERMS);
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
