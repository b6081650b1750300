#include "preload/move.h"

#include "preload/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define DRAFT_PREFIX "coppice-renaming-"

enum { DRAFT_DIGITS = 16, STACK_SIZE = 1 << 20 };

/* clone(), by the name that sanitizers do not intercept. */
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

struct move {
    struct place from, to;
    unsigned flags;
};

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

static bool note_origin(int holder, int source)
{
    char link[32] = "/proc/self/fd/", path[PATH_MAX];
    int end = sizeof "/proc/self/fd/" - 1;
    for (int rest = source; rest >= 10; rest /= 10)
        end++;
    for (int rest = source; link[end] != '/'; rest /= 10)
        link[end--] = '0' + rest % 10;
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    return syscall(SYS_symlinkat, path, holder, MOVE_ORIGIN) == 0;
}

static int move_through(const struct move *move, int source, int drafts, const char *name)
{
    TREE_FD int holder = tree_open(drafts, name);
    bool noted = note_origin(holder, source);
    TREE_FD int draft = noted ? tree_make_like(holder, MOVE_DRAFT, source) : -1;
    int error = draft < 0 ? errno : tree_merge(source, draft);
    if (error && error != ENOSPC && error != EDQUOT)
        error = EXDEV;
    if (!error)
        error = tree_publish(holder, MOVE_DRAFT, move->to.at, move->to.path, move->flags);
    /* The old folder stays if someone has just written to it, as if they had made it anew. */
    if (!error)
        syscall(SYS_unlinkat, move->from.at, move->from.path, AT_REMOVEDIR);
    return error;
}

static int move_by_draft(const struct move *move)
{
    struct draft_name name = new_draft_name();
    TREE_FD int source = tree_open(move->from.at, move->from.path);
    TREE_FD int usual = tree_open(AT_FDCWD, MOVE_DRAFTS);
    TREE_FD int parent = tree_open_parent(source);
    bool beside =
        !tree_same_mount(usual, source, ".") || syscall(SYS_mkdirat, usual, name.text, S_IRWXU) < 0;
    int drafts = beside ? parent : usual;
    if (beside && syscall(SYS_mkdirat, parent, name.text, S_IRWXU) < 0)
        return errno == ENOSPC || errno == EDQUOT ? errno : EXDEV;
    int error = move_through(move, source, drafts, name.text);
    move_put_back(drafts, name.text, source);
    return error;
}

void move_put_back(int drafts, const char *name, int origin)
{
    TREE_FD int holder = tree_open(drafts, name);
    TREE_FD int draft = tree_open(holder, MOVE_DRAFT);
    if (draft >= 0 && origin >= 0)
        tree_merge(draft, origin);
    if (syscall(SYS_unlinkat, holder, MOVE_DRAFT, AT_REMOVEDIR) == 0 || errno == ENOENT)
        syscall(SYS_unlinkat, holder, MOVE_ORIGIN, 0);
    syscall(SYS_unlinkat, drafts, name, AT_REMOVEDIR);
}

static int run_child(void *argument)
{
    const struct move *move = argument;
    syscall(SYS_setsid);
    int error = move_by_kernel(move->from, move->to, move->flags);
    return error == EXDEV ? move_by_draft(move) : error;
}

/* The child sends no SIGCHLD, so the program's own handlers and waits never see it. */
static int move_in_child(struct move *move)
{
    long stack = syscall(SYS_mmap, NULL, (size_t)STACK_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0L);
    if (stack == -1)
        return EXDEV;
    uint64_t all = UINT64_MAX, blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &blocked, sizeof all);
    void *top = (void *)(stack + STACK_SIZE); // NOLINT(performance-no-int-to-ptr)
    int child = __clone(run_child, top, CLONE_VM | CLONE_VFORK, move), status = 0;
    bool ended = child > 0 && syscall(SYS_wait4, child, &status, __WCLONE, NULL) == child;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof all);
    syscall(SYS_munmap, stack, (size_t)STACK_SIZE);
    if (child < 0)
        return EXDEV;
    return ended && WIFEXITED(status) ? WEXITSTATUS(status) : EIO;
}

/* Step 1, unless the rename is sure to fail. */
static int prepare(struct place from, struct place to)
{
    TREE_FD int source = tree_open(from.at, from.path);
    if (source < 0)
        return errno == ENOENT ? ENOENT : EXDEV;
    TREE_FD int parent = tree_open_parent(source);
    if (!tree_same_mount(parent, from.at, from.path) || !tree_same_mount(parent, to.at, to.path))
        return EXDEV;
    return tree_has_entries(to.at, to.path) ? ENOTEMPTY : tree_copy_up(source);
}

int move_folder(struct place from, struct place to, unsigned flags)
{
    int error = flags & ~RENAME_NOREPLACE ? EXDEV : prepare(from, to);
    if (error)
        return error;
    /* Every user can open the library's own file. The child keeps the lock if we are killed. */
    TREE_FD int lock = syscall(SYS_openat, AT_FDCWD, MOVE_LIBRARY, O_RDONLY | O_CLOEXEC);
    while (syscall(SYS_flock, lock, LOCK_EX) < 0)
        if (errno != EINTR)
            return EXDEV;
    error = move_in_child(&(struct move){from, to, flags});
    syscall(SYS_flock, lock, LOCK_UN); /* another thread may have forked with it */
    return error;
}
