/*
 * no_filters refuse|kill COMMAND...: runs the command as on a kernel that has no seccomp filters,
 * or in a sandbox that kills whatever asks for one.
 */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    uint32_t action = strcmp(argv[1], "kill") == 0 ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(EINVAL);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (seccomp_rule_add(filter, action, SCMP_SYS(seccomp), 0) ||
        seccomp_rule_add(filter, action, SCMP_SYS(prctl), 1,
                         SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP)) ||
        seccomp_load(filter))
        return 2;
    execv(argv[2], argv + 2);
    return 127;
}
