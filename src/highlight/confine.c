#include "highlight/confine.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NICENESS = 10, NOT_CONFINED = 126, NOT_STARTED = 127, PIPE_BYTES = 65536 };
enum { WRITING = O_ACCMODE | O_CREAT | O_TRUNC };

/* Any other call fails with ENOSYS. A program that execve() starts is under the same limits. */
static const char *const allowed[] = {
    /* clang-format off */
    "brk", "madvise", "mmap", "mprotect", "mremap", "munmap",
    "read", "readv", "pread64", "lseek", "write", "writev", "close", "poll", "ppoll",
    "fstat", "newfstatat", "statx", "getcwd",
    "clock_gettime", "clock_nanosleep", "futex", "getpid", "getrandom", "gettid",
    "arch_prctl", "rseq", "sched_getaffinity", "sched_yield", "set_robust_list", "set_tid_address",
    "restart_syscall", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack",
    "execve", "exit", "exit_group",
    /* clang-format on */
};

static const struct {
    int number;
    struct scmp_arg_cmp condition;
} limited[] = {
    {SCMP_SYS(openat), {2, SCMP_CMP_MASKED_EQ, WRITING, O_RDONLY}},
    {SCMP_SYS(clone), {0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD}},
    {SCMP_SYS(prlimit64), {2, SCMP_CMP_EQ, 0}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_GETFD}},
};

static bool load_filter(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    int status = filter ? 0 : -ENOSYS;
    for (size_t i = 0; !status && i < COUNT(allowed); i++) {
        int number = seccomp_syscall_resolve_name(allowed[i]);
        status = number < 0 ? 0 : seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
    }
    for (size_t i = 0; !status && i < COUNT(limited); i++)
        status = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, limited[i].number, 1,
                                        &limited[i].condition);
    return !status && !seccomp_load(filter);
}

/* A limit that is lower already stays. */
static bool lower_limit(pid_t pid, int resource, rlim_t most)
{
    struct rlimit limit;
    if (prlimit(pid, resource, NULL, &limit) < 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_cur, most);
    return prlimit(pid, resource, &limit, NULL) == 0;
}

static _Noreturn void become(const char *const *argv, const char *const *env, int input,
                             pid_t parent)
{
    int null = open("/dev/null", O_WRONLY);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent ||
        dup2(input, STDIN_FILENO) < 0 || dup2(null, STDERR_FILENO) < 0 || chdir("/") < 0)
        _exit(NOT_CONFINED);
    closefrom(STDERR_FILENO + 1);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    /* A limit of 1 also keeps a core from a program that core_pattern pipes it to. */
    if (!lower_limit(0, RLIMIT_CORE, 1) || !lower_limit(0, RLIMIT_CPU, CONFINE_CPU_SECONDS) ||
        !load_filter())
        _exit(NOT_CONFINED);
    execve(argv[0], (char *const *)argv, (char *const *)env);
    _exit(NOT_STARTED);
}

/* A pipe of one page is writable again only when it is empty. */
static bool hand_over_byte(int pipe, char byte)
{
    struct pollfd room = {pipe, POLLOUT};
    int unread = 1;
    return fcntl(pipe, F_SETPIPE_SZ, 1) > 0 && write(pipe, &byte, 1) == 1 &&
           poll(&room, 1, -1) == 1 && ioctl(pipe, FIONREAD, &unread) == 0 && !unread;
}

static bool feed(pid_t child, int pipe, const struct buf *input)
{
    if (!hand_over_byte(pipe, input->data[0]) || !lower_limit(child, RLIMIT_AS, CONFINE_MEMORY) ||
        !lower_limit(child, RLIMIT_NOFILE, 0) || !lower_limit(child, RLIMIT_NPROC, 0))
        return false;
    fcntl(pipe, F_SETPIPE_SZ, PIPE_BYTES);
    return file_write_fd(pipe, input->data + 1, input->length - 1);
}

bool confine_filter(const char *const *argv, const char *const *env, const struct buf *input,
                    struct error *error)
{
    if (!input->length)
        return true;
    int ends[2], status = 0;
    pid_t self = getpid(), child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        return error_errno(error, "cannot run %s", argv[0]);
    if (child == 0)
        become(argv, env, ends[0], self);
    close(ends[0]);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGALRM, SIG_DFL);
    alarm(CONFINE_SECONDS);
    bool fed = feed(child, ends[1], input);
    close(ends[1]);
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status))
        return error_set(error, NULL, "%s ended by signal %d", argv[0], WTERMSIG(status));
    if (WEXITSTATUS(status) == NOT_CONFINED || (!fed && !status))
        return error_set(error, NULL, "%s cannot be confined", argv[0]);
    return !status ||
           error_set(error, NULL, "%s ended with status %d", argv[0], WEXITSTATUS(status));
}
