#include "unit.h"

#include "broker/relay/confine.h"
#include "term/pane_confine.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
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
static int outcome(bool (*confine)(struct error *error), const long call[7])
{
    pid_t child = fork();
    if (child == 0 && !confine(NULL))
        abort();
    if (child == 0) {
        long result = syscall(call[0], call[1], call[2], call[3], call[4], call[5], call[6]);
        syscall(SYS_exit_group, result < 0 ? errno : 0);
    }
    return exit_status(child);
}

#define IN_PANE(...) outcome(pane_confine, (long[7]){__VA_ARGS__})
#define IN_BROKER(...) outcome(broker_confine, (long[7]){__VA_ARGS__})

TEST(a_pane_can_use_the_descriptors_that_it_has)
{
    assert_int_equal(IN_PANE(SYS_write, -1, 0, 0), EBADF);
    assert_int_equal(IN_PANE(SYS_ioctl, -1, TIOCSWINSZ, 0), EBADF);
}

TEST(a_pane_can_reach_nothing_else)
{
    assert_int_equal(IN_PANE(SYS_openat, AT_FDCWD, (long)"/dev/null", O_RDONLY), ENOSYS);
    assert_int_equal(IN_PANE(SYS_socket, AF_UNIX, SOCK_STREAM, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_execve, (long)"/bin/true", 0, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_kill, getpid(), 0, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_ioctl, -1, TIOCSTI, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_fcntl, -1, F_SETOWN, getpid()), ENOSYS);
    assert_int_equal(IN_PANE(SYS_ftruncate, -1, 0, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_mprotect, 0, 0, PROT_EXEC), ENOSYS);
    assert_int_equal(IN_PANE(SYS_io_uring_setup, 1, 0, 0), ENOSYS);
}

TEST(the_broker_can_use_the_descriptors_that_it_has)
{
    assert_int_equal(IN_BROKER(SYS_sendto, -1), EBADF);
    assert_int_equal(IN_BROKER(SYS_fcntl, -1, F_SETPIPE_SZ, 1), EBADF);
    assert_int_equal(IN_BROKER(SYS_splice, -1, 0, -1, 0, 1), EBADF);
}

TEST(the_broker_can_reach_no_file_socket_program_or_process)
{
    /* Unconfined, each of these would fail harmlessly, for its first argument. */
    static const long calls[] = {SYS_openat,
                                 SYS_openat2,
                                 SYS_open_by_handle_at,
                                 SYS_newfstatat,
                                 SYS_statx,
                                 SYS_unlinkat,
                                 SYS_renameat2,
                                 SYS_linkat,
                                 SYS_mkdirat,
                                 SYS_fchmod,
                                 SYS_ftruncate,
                                 SYS_memfd_create,
                                 SYS_socket,
                                 SYS_socketpair,
                                 SYS_connect,
                                 SYS_bind,
                                 SYS_listen,
                                 SYS_accept4,
                                 SYS_setsockopt,
                                 SYS_sendmsg,
                                 SYS_sendmmsg,
                                 SYS_execve,
                                 SYS_execveat,
                                 SYS_clone,
                                 SYS_clone3,
                                 SYS_unshare,
                                 SYS_setns,
                                 SYS_mount,
                                 SYS_ptrace,
                                 SYS_process_vm_writev,
                                 SYS_pidfd_open,
                                 SYS_pidfd_getfd,
                                 SYS_pidfd_send_signal,
                                 SYS_tgkill,
                                 SYS_prlimit64,
                                 SYS_prctl,
                                 SYS_keyctl,
                                 SYS_bpf,
                                 SYS_perf_event_open,
                                 SYS_userfaultfd,
                                 SYS_io_uring_setup,
                                 SYS_io_uring_enter,
                                 SYS_shmat};
    EACH (call, calls, COUNT(calls))
        assert_int_equal(IN_BROKER(*call, -1, 0, 1), ENOSYS);
    assert_int_equal(IN_BROKER(SYS_kill, getpid(), 0), ENOSYS);
    assert_int_equal(IN_BROKER(SYS_fcntl, -1, F_SETOWN, getpid()), ENOSYS);
    assert_int_equal(IN_BROKER(SYS_ioctl, -1, TIOCSTI), ENOSYS);
    assert_int_equal(IN_BROKER(SYS_mmap, 0, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1), ENOSYS);
    assert_int_equal(IN_BROKER(SYS_mprotect, 0, 0, PROT_EXEC), ENOSYS);
    struct sockaddr_in address = {AF_INET};
    assert_int_equal(IN_BROKER(SYS_sendto, -1, 0, 0, MSG_FASTOPEN, (long)&address, sizeof address),
                     ENOSYS);
}

TEST(the_broker_cannot_fill_the_disk_through_a_log)
{
    FILE *log = tmpfile();
    assert_int_equal(IN_BROKER(SYS_write, fileno(log), (long)"x", 1), 0);
    lseek(fileno(log), 4 << 20, SEEK_SET);
    assert_int_equal(IN_BROKER(SYS_write, fileno(log), (long)"x", 1), EFBIG);
    fclose(log);
}

TEST(a_call_that_a_later_library_may_try_fails_as_on_an_older_kernel)
{
    assert_int_equal(IN_PANE(SYS_sched_getaffinity, 0, 0, 0), ENOSYS);
    assert_int_equal(IN_PANE(SYS_membarrier, 0, 0, 0), ENOSYS);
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
        cmocka_unit_test(the_broker_can_use_the_descriptors_that_it_has),
        cmocka_unit_test(the_broker_can_reach_no_file_socket_program_or_process),
        cmocka_unit_test(the_broker_cannot_fill_the_disk_through_a_log),
        cmocka_unit_test(a_call_that_a_later_library_may_try_fails_as_on_an_older_kernel),
        cmocka_unit_test(a_loop_that_is_made_under_the_filter_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
