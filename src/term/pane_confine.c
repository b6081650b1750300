#include "term/pane_confine.h"

#include "base/strv.h"
#include "base/syscall_filter.h"
#include "term/history_file.h"
#include "term/pane_protocol.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

static const struct limited_call limited[] = {
    {SCMP_SYS(ioctl), {1, SCMP_CMP_EQ, TIOCSWINSZ}},
    {SCMP_SYS(pread64), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
    {SCMP_SYS(pwrite64), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
    {SCMP_SYS(ftruncate), {0, SCMP_CMP_EQ, PANE_HISTORY_FD}},
};

bool pane_confine(struct error *error)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* This fails only under a lower limit. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){HISTORY_FILE_LIMIT, HISTORY_FILE_LIMIT});
    signal(SIGXFSZ, SIG_IGN);
    return syscall_filter_load(LIST("accept", "accept4", "sendmsg", "sendto"), limited,
                               COUNT(limited), error);
}
