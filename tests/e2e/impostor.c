/*
 * Run as root in a test's branch: takes the helper's place on the link, claims to be another
 * branch, and prints what one HTTP request gets. impostor HELPER SUPERVISOR BRANCH-ID HOST
 */
#include "base/file.h"
#include "link/protocol.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STREAM = 2 };

static void ask(int link, const char *branch, const char *host)
{
    AUTO_BUF struct buf fields = {0};
    AUTO_BUF struct buf out = {0};
    AUTO_FREE char *request = mem_printf("GET / HTTP/1.0\r\nHost: %s\r\n\r\n", host);
    frame_add_field(&fields, "host", host);
    frame_add_field(&fields, "port", "80");
    frame_add_field(&fields, "branch", branch);
    frame_add_field(&fields, "granted", "1");
    frame_add_numbers(&out, 0, LINK_HELLO, FRAME_NUMBERS(LINK_VERSION), NULL, 0);
    frame_add(&out, STREAM, LINK_CONNECT, fields.data, fields.length);
    frame_add(&out, STREAM, LINK_DATA, request, strlen(request));
    file_write_fd(link, out.data, out.length);
}

static void print_answer(int link)
{
    AUTO_BUF struct buf in = {0};
    for (ssize_t got; (got = read(link, buf_reserve(&in, BUFSIZ), BUFSIZ)) > 0;) {
        buf_commit(&in, got);
        struct frame frame;
        for (long size; (size = frame_parse(in.data, in.length, LINK_MAX_OPEN, &frame)) > 0;) {
            if (frame.stream == STREAM && frame.type == LINK_EOF)
                return;
            if (frame.stream == STREAM && frame.type == LINK_DATA)
                file_write_fd(STDOUT_FILENO, frame.payload, frame.length);
            buf_drop_front(&in, size);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    pid_t helper = (pid_t)strtol(argv[1], NULL, 10), supervisor = (pid_t)strtol(argv[2], NULL, 10);
    int listener =
        (int)syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, supervisor, 0), GUEST_LISTEN_FD, 0);
    if (listener < 0)
        return 1;
    kill(supervisor, SIGSTOP);
    kill(helper, SIGKILL);
    poll(&(struct pollfd){listener, POLLIN}, 1, -1);
    int link = accept(listener, NULL, NULL);
    ask(link, argv[3], argv[4]);
    print_answer(link);
    return kill(supervisor, SIGCONT);
}
