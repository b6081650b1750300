#include "term/pane_confine.h"

#include "term/history_file.h"
#include "term/pane_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* Whole families of calls, since libraries move from one member to another. */
static const char *const allowed[] = {
    /* clang-format off */
    "brk", "madvise", "mremap", "munmap",
    "read", "readv", "write", "writev", "close",
    "accept", "accept4", "getsockopt", "recvfrom", "recvmsg", "sendmsg", "sendto",
    "epoll_create1", "epoll_ctl", "epoll_pwait", "epoll_pwait2", "epoll_wait", "poll", "ppoll",
    "eventfd2", "pipe2",
    "clock_getres", "clock_gettime", "clock_gettime64", "gettimeofday",
    "futex", "getpid", "getrandom", "gettid",
    "restart_syscall", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack",
    "exit", "exit_group",
    /* clang-format on */
};

/* Calls that are allowed only with some arguments. */
static const struct {
    int number;
    struct scmp_arg_cmp condition;
} limited[] = {
    {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, TIOCSWINSZ}},
    {SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, FIONBIO}},
    {SCMP_SYS(pread64), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
    {SCMP_SYS(pwrite64), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
    {SCMP_SYS(ftruncate), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_GETFD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_GETFL}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFL}},
};

bool pane_confine(struct error *error)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* This fails only under a lower limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){HISTORY_FILE_LIMIT, HISTORY_FILE_LIMIT});
    signal(SIGXFSZ, SIG_IGN);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = filter ? seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOSYS;
    for (size_t i = 0; !status && i < COUNT(allowed); i++) {
        int number = seccomp_syscall_resolve_name(allowed[i]);
        if (number >= 0) /* else this processor lacks it */
            status = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    for (size_t i = 0; !status && i < COUNT(limited); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, limited[i].number, 1,
                                        &limited[i].condition);
    status = status ? status : seccomp_load(filter);
    seccomp_release(filter);
    return !status ||
           error_set(error, NULL, "the kernel refuses its seccomp filter (%s)", strerror(-status));
}
