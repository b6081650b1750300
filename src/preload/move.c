#include "preload/move.h"

#include "preload/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DRAFT_PREFIX ".coppice-rename-"

enum { DRAFT_DIGITS = 16 };

struct draft_name {
    char text[sizeof DRAFT_PREFIX + DRAFT_DIGITS];
};

static struct draft_name new_draft_name(void)
{
    struct draft_name name = {DRAFT_PREFIX};
    uint64_t number = syscall(SYS_gettid);
    syscall(SYS_getrandom, &number, sizeof number, GRND_INSECURE);
    for (int i = 0; i < DRAFT_DIGITS; i++, number >>= 4)
        name.text[sizeof DRAFT_PREFIX - 1 + i] = "0123456789abcdef"[number & 15];
    return name;
}

int move_by_kernel(struct place from, struct place to, unsigned flags)
{
    return syscall(SYS_renameat2, from.at, from.path, to.at, to.path, flags) < 0 ? errno : 0;
}

int move_folder(struct place from, struct place to, unsigned flags)
{
    if (flags & ~RENAME_NOREPLACE)
        return EXDEV;
    TREE_FD int source = tree_open(from.at, from.path);
    TREE_FD int parent = tree_open_parent(source);
    if (parent < 0 || !tree_same_mount(parent, to.at, to.path))
        return EXDEV;
    struct draft_name name = new_draft_name();
    TREE_FD int draft = tree_make(parent, name.text);
    int error = draft < 0 ? errno : tree_link(source, draft);
    if (error && error != ENOSPC && error != EDQUOT)
        error = EXDEV;
    if (!error)
        error = move_by_kernel((struct place){parent, name.text}, to, flags);
    if (error)
        tree_remove(parent, name.text);
    else
        tree_drain(from.at, from.path, source, draft);
    return error;
}
