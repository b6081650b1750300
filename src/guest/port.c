#include "guest/port.h"

#include "base/file.h"
#include "base/sock.h"
#include "base/tcp.h"
#include "guest/sockets.h"
#include "link/protocol.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLAIM_SOCKET GUEST_RUN "/port-%d"

enum { CLAIM_TIMEOUT_MS = 60000 };

static int list(void)
{
    size_t count;
    AUTO_FREE struct listening *sockets = sockets_find(&count);
    sockets_name_programs(sockets, count);
    EACH (socket, sockets, count)
        printf("%d %s %s\n", socket->port, socket->address, socket->program);
    return 0;
}

/* One process for each direction, so that either can end or stall alone. */
static int join(int fd)
{
    pid_t writer = fd < 0 ? -1 : fork();
    if (writer < 0)
        return 1;
    if (writer == 0) {
        close(STDOUT_FILENO);
        file_copy_fd(STDIN_FILENO, fd);
        _exit(shutdown(fd, SHUT_WR));
    }
    if (!file_copy_fd(fd, STDOUT_FILENO)) {
        kill(writer, SIGKILL);
        return 1;
    }
    close(STDOUT_FILENO);
    waitpid(writer, NULL, 0);
    return 0;
}

static int dial(int port)
{
    int fd = tcp_connect("127.0.0.1", port, 0);
    fd = fd < 0 ? tcp_connect("::1", port, 0) : fd;
    size_t count = 0;
    AUTO_FREE struct listening *sockets = fd < 0 ? sockets_find(&count) : NULL;
    for (size_t i = 0; fd < 0 && i < count; i++)
        if (sockets[i].port == port)
            fd = tcp_connect(sockets[i].address, port, 0);
    return fd;
}

static int claim(int port)
{
    AUTO_FREE char *path = mem_printf(CLAIM_SOCKET, port);
    AUTO_FD int listener = sock_connect(path, NULL);
    int fds[SOCK_MAX_FDS];
    size_t count = 0;
    if (listener >= 0 && poll(&(struct pollfd){listener, POLLIN}, 1, CLAIM_TIMEOUT_MS) > 0)
        sock_receive(listener, &(char){0}, 1, fds, &count);
    return count ? fds[0] : -1;
}

static bool say(char byte)
{
    return write(STDOUT_FILENO, &byte, 1) == 1;
}

/* Takes the client. False once the host has gone. */
static bool announce(int taken, int claims)
{
    AUTO_FD int client = taken;
    struct pollfd fds[] = {{claims, POLLIN}, {STDIN_FILENO, POLLIN}};
    if (!say(PORT_CALLED) || poll(fds, COUNT(fds), CLAIM_TIMEOUT_MS) < 0)
        return false;
    AUTO_FD int claimer = fds[0].revents ? accept4(claims, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (claimer < 0 || sock_send(claimer, "", 1, client) < 0)
        tcp_abort(client);
    return !fds[1].revents || read(STDIN_FILENO, &(char){0}, 1) > 0;
}

static int listen_for_host(int port)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *path = mem_printf(CLAIM_SOCKET, port);
    AUTO_FD int four = tcp_listen("127.0.0.1", port, SOCK_NONBLOCK);
    if (four < 0)
        error_errno(&error, "cannot listen on port %d of the branch", port);
    AUTO_FD int six = tcp_listen("::1", port, SOCK_NONBLOCK);
    AUTO_FD int claims = four < 0 ? -1 : sock_listen(path, &error);
    if (claims < 0) {
        fputs(error.message, stderr);
        return 1;
    }
    for (bool wanted = say(PORT_LISTENING); wanted;) {
        struct pollfd fds[] = {{four, POLLIN}, {six, POLLIN}, {STDIN_FILENO, POLLIN}};
        wanted = poll(fds, COUNT(fds), -1) > 0 &&
                 (!fds[2].revents || read(STDIN_FILENO, &(char){0}, 1) > 0);
        for (int i = 0; wanted && i < 2; i++) {
            int client = fds[i].revents ? tcp_accept(fds[i].fd, 0) : -1;
            wanted = client < 0 || announce(client, claims);
        }
    }
    return 0;
}

int port_main(int argc, char **argv)
{
    int port = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (argc == 1 && strcmp(argv[0], "list") == 0)
        return list();
    if (port && strcmp(argv[0], "connect") == 0)
        return join(dial(port));
    if (port && strcmp(argv[0], "claim") == 0)
        return join(claim(port));
    if (port && strcmp(argv[0], "listen") == 0)
        return listen_for_host(port);
    return PORT_UNKNOWN_COMMAND;
}
