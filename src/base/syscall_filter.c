#include "base/syscall_filter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Whole families of calls, since libraries move from one member to another. */
static const char *const for_loop[] = {
    /* clang-format off */
    "brk", "madvise", "mremap", "munmap",
    "read", "readv", "write", "writev", "close", "getsockopt", "recvfrom", "recvmsg",
    "epoll_create1", "epoll_ctl", "epoll_pwait", "epoll_pwait2", "epoll_wait", "poll", "ppoll",
    "eventfd2", "pipe2",
    "clock_getres", "clock_gettime", "clock_gettime64", "gettimeofday", "time",
    "futex", "getpid", "getrandom", "gettid",
    "restart_syscall", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack",
    "exit", "exit_group", NULL,
    /* clang-format on */
};

static const struct limited_call limited_for_loop[] = {
    {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(mprotect), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
    {SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, FIONBIO}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_GETFD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFD}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_GETFL}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETFL}},
};

static int allow(scmp_filter_ctx filter, const char *const *names,
                 const struct limited_call *limited, size_t count)
{
    int status = 0;
    for (; !status && *names; names++) {
        int number = seccomp_syscall_resolve_name(*names);
        if (number >= 0) /* else this processor lacks it */
            status = seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    for (size_t i = 0; !status && i < count; i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, limited[i].number, 1,
                                        &limited[i].condition);
    return status;
}

bool syscall_filter_load(const char *const *names, const struct limited_call *limited, size_t count,
                         struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = filter ? seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1) : -ENOSYS;
    /* Before 5.16, Linux slows a filtered process down to guard a JIT's code. We run none. */
    if (!status)
        seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    status = status ? status : allow(filter, for_loop, limited_for_loop, COUNT(limited_for_loop));
    status = status ? status : allow(filter, names, limited, count);
    status = status ? status : seccomp_load(filter);
    seccomp_release(filter);
    return !status ||
           error_set(error, NULL, "the kernel refuses its seccomp filter (%s)", strerror(-status));
}
