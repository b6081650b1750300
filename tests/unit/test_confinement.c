#include "unit.h"

#include "term/pane_confine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

static int exit_status(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* The errno of the system call in a confined process, or 0 if it succeeds. */
static int outcome(long number, long first, long second, long third)
{
    pid_t child = fork();
    if (child == 0 && !pane_confine(NULL))
        abort();
    if (child == 0)
        syscall(SYS_exit_group, syscall(number, first, second, third, 0, 0, 0) < 0 ? errno : 0);
    return exit_status(child);
}

TEST(a_pane_can_use_the_descriptors_that_it_has)
{
    assert_int_equal(outcome(SYS_write, -1, 0, 0), EBADF);
    assert_int_equal(outcome(SYS_ioctl, -1, TIOCSWINSZ, 0), EBADF);
}

TEST(a_pane_can_reach_nothing_else)
{
    assert_int_equal(outcome(SYS_openat, AT_FDCWD, (long)"/dev/null", O_RDONLY), ENOSYS);
    assert_int_equal(outcome(SYS_socket, AF_UNIX, SOCK_STREAM, 0), ENOSYS);
    assert_int_equal(outcome(SYS_execve, (long)"/bin/true", 0, 0), ENOSYS);
    assert_int_equal(outcome(SYS_kill, getpid(), 0, 0), ENOSYS);
    assert_int_equal(outcome(SYS_ioctl, -1, TIOCSTI, 0), ENOSYS);
    assert_int_equal(outcome(SYS_fcntl, -1, F_SETOWN, getpid()), ENOSYS);
    assert_int_equal(outcome(SYS_ftruncate, -1, 0, 0), ENOSYS);
    assert_int_equal(outcome(SYS_mprotect, 0, 0, PROT_EXEC), ENOSYS);
    assert_int_equal(outcome(SYS_io_uring_setup, 1, 0, 0), ENOSYS);
}

TEST(a_call_that_a_later_library_may_try_fails_as_on_an_older_kernel)
{
    assert_int_equal(outcome(SYS_sched_getaffinity, 0, 0, 0), ENOSYS);
    assert_int_equal(outcome(SYS_membarrier, 0, 0, 0), ENOSYS);
}

static void on_writable(uv_poll_t *watch, int status, int events)
{
    syscall(SYS_exit_group, status || events != UV_WRITABLE || !watch);
}

TEST(a_loop_that_is_made_under_the_filter_runs)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t child = fork();
    if (child == 0) {
        uv_loop_t loop;
        uv_poll_t watch;
        setenv("UV_USE_IO_URING", "1", 1);
        if (pane_confine(NULL) && !uv_loop_init(&loop) && !uv_poll_init(&loop, &watch, ends[0]) &&
            !uv_poll_start(&watch, UV_WRITABLE, on_writable))
            uv_run(&loop, UV_RUN_DEFAULT);
        syscall(SYS_exit_group, 1);
    }
    assert_int_equal(exit_status(child), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pane_can_use_the_descriptors_that_it_has),
        cmocka_unit_test(a_pane_can_reach_nothing_else),
        cmocka_unit_test(a_call_that_a_later_library_may_try_fails_as_on_an_older_kernel),
        cmocka_unit_test(a_loop_that_is_made_under_the_filter_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
