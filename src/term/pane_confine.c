#include "term/pane_confine.h"

#include "base/mem.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

static const char *const allowed[] = {
    "accept4",       "brk",
    "clock_gettime", "clock_gettime64",
    "close",         "epoll_ctl",
    "epoll_pwait",   "epoll_wait",
    "exit",          "exit_group",
    "futex",         "getpid",
    "getrandom",     "gettimeofday",
    "madvise",       "mremap",
    "munmap",        "read",
    "recvmsg",       "restart_syscall",
    "rt_sigreturn",  "rt_sigprocmask",
    "sendmsg",       "sendto",
    "sigaltstack",   "write",
    "getsockopt",
};

/* The C library and libuv try these, and do without. */
static const char *const refused[] = {"fstat", "newfstatat",     "statx",
                                      "fcntl", "io_uring_enter", "sysinfo"};

static bool add_rules(scmp_filter_ctx filter, uint32_t action, const char *const *names,
                      size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int number = seccomp_syscall_resolve_name(names[i]);
        if (number >= 0 && seccomp_rule_add(filter, action, number, 0) < 0)
            return false;
    }
    return true;
}

static bool allow_if(scmp_filter_ctx filter, int number, struct scmp_arg_cmp condition)
{
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, 1, &condition) == 0;
}

bool pane_confine(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    struct scmp_arg_cmp not_code = {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0};
    bool ok =
        filter && add_rules(filter, SCMP_ACT_ALLOW, allowed, COUNT(allowed)) &&
        add_rules(filter, SCMP_ACT_ERRNO(ENOSYS), refused, COUNT(refused)) &&
        allow_if(filter, SCMP_SYS(mmap), not_code) &&
        allow_if(filter, SCMP_SYS(mprotect), not_code) &&
        allow_if(filter, SCMP_SYS(ioctl), (struct scmp_arg_cmp){1, SCMP_CMP_EQ, TIOCSWINSZ}) &&
        allow_if(filter, SCMP_SYS(ioctl), (struct scmp_arg_cmp){1, SCMP_CMP_EQ, FIONBIO}) &&
        seccomp_load(filter) == 0;
    seccomp_release(filter);
    return ok;
}
