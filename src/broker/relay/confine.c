#include "broker/relay/confine.h"

#include "base/strv.h"
#include "base/syscall_filter.h"
#include "broker/common/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static const struct limited_call limited[] = {
    /* With an address, this and sendmsg() can connect a TCP socket anew, by MSG_FASTOPEN. */
    {SCMP_SYS(sendto), {4, SCMP_CMP_EQ, 0}},
    {SCMP_SYS(fcntl), {1, SCMP_CMP_EQ, F_SETPIPE_SZ}},
};

bool broker_confine(struct error *error)
{
    enum { LARGEST_FILE = 2 * JOURNAL_LIMIT };
    /* This fails only under a lower limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE});
    signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* glibc's qsort() asks sysinfo(), and does not check that it answered. */
    if (!syscall_filter_load(LIST("lseek", "shutdown", "splice", "sysinfo"), limited,
                             COUNT(limited), error))
        return false;
    /* An emulator may accept a filter and ignore it. */
    return (open("/", O_PATH | O_CLOEXEC) < 0 && errno == ENOSYS) ||
           error_set(error, NULL, "the kernel does not enforce its seccomp filter");
}
