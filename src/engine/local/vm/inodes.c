#include "engine/local/vm/inodes.h"

#include "base/mem.h"
#include "engine/local/vm/jail.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { FOLDER, NAME, FLAGS, MASK, RESULT }; /* statx()'s arguments */

/* All of its other calls are about a descriptor, and have AT_EMPTY_PATH. */
int inodes_open_trap(void)
{
    return jail_trap(SYS_statx, AT_EMPTY_PATH, 0);
}

/* Safe: virtiofsd learns only what it could get by calling statx() on its own descriptor. */
void inodes_answer(int trap)
{
    struct seccomp_notif call = {0};
    if (ioctl(trap, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    AUTO_FREE char *folder = mem_printf("/proc/%u/fd/%d", call.pid, (int)call.data.args[FOLDER]);
    struct statx facts;
    struct iovec theirs = {(void *)(uintptr_t)call.data.args[RESULT], sizeof facts}; // NOLINT
    bool ok = statx(AT_FDCWD, folder, AT_STATX_DONT_SYNC, call.data.args[MASK], &facts) == 0 &&
              ioctl(trap, SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) == 0 &&
              process_vm_writev((pid_t)call.pid, &(struct iovec){&facts, sizeof facts}, 1, &theirs,
                                1, 0) == sizeof facts;
    struct seccomp_notif_resp answer = {call.id,
                                        .flags = ok ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
