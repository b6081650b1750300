#include "unit.h"

#include "term/pane_confine.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whether a confined process survives the system call. */
static bool survives(long number, long first, long second, long third)
{
    pid_t child = fork();
    if (child == 0) {
        bool confined = pane_confine();
        syscall(number, first, second, third, 0, 0, 0);
        syscall(SYS_exit_group, !confined);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS));
    return status == 0;
}

TEST(a_pane_can_use_the_descriptors_that_it_has)
{
    assert_true(survives(SYS_write, -1, 0, 0));
    assert_true(survives(SYS_ioctl, -1, TIOCSWINSZ, 0));
}

TEST(a_pane_dies_if_it_reaches_for_anything_else)
{
    assert_false(survives(SYS_openat, AT_FDCWD, (long)"/dev/null", O_RDONLY));
    assert_false(survives(SYS_socket, AF_UNIX, SOCK_STREAM, 0));
    assert_false(survives(SYS_execve, (long)"/bin/true", 0, 0));
    assert_false(survives(SYS_kill, getpid(), 0, 0));
    assert_false(survives(SYS_ioctl, -1, TIOCSTI, 0));
    assert_false(survives(SYS_mprotect, 0, 0, PROT_EXEC));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pane_can_use_the_descriptors_that_it_has),
        cmocka_unit_test(a_pane_dies_if_it_reaches_for_anything_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
