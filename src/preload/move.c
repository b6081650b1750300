#include "preload/move.h"

#include "preload/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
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

static int move_by_draft(const struct move *move)
{
    struct draft_name name = new_draft_name();
    TREE_FD int source = tree_open(move->from.at, move->from.path);
    TREE_FD int parent = tree_open_parent(source);
    TREE_FD int draft = parent < 0 ? -1 : tree_make_like(parent, name.text, source);
    int error = draft < 0 ? errno : tree_merge(source, draft);
    if (error && error != ENOSPC && error != EDQUOT)
        error = EXDEV;
    if (!error)
        error = move_by_kernel((struct place){parent, name.text}, move->to, move->flags);
    if (!error) {
        /* It stays if someone has just written to it, as if they had made it anew. */
        syscall(SYS_unlinkat, move->from.at, move->from.path, AT_REMOVEDIR);
    } else if (draft >= 0) {
        tree_merge(draft, source);
        syscall(SYS_unlinkat, parent, name.text, AT_REMOVEDIR);
    }
    return error;
}

/* The lock is on the library's own file, which every user can open. */
static int run_child(void *argument)
{
    const struct move *move = argument;
    syscall(SYS_setsid);
    TREE_FD int lock = syscall(SYS_openat, AT_FDCWD, MOVE_LIBRARY, O_RDONLY | O_CLOEXEC);
    if (syscall(SYS_flock, lock, LOCK_EX) < 0)
        return EXDEV;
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
    return error ? error : move_in_child(&(struct move){from, to, flags});
}
