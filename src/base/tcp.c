#include "base/tcp.h"

#include "base/file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>

union address {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
};

static void enable(int fd, int level, int option)
{
    setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int make_socket(const char *text, int port, int flags, union address *address)
{
    *address = (union address){.six = {AF_INET6, htons(port)}};
    if (inet_pton(AF_INET6, text, &address->six.sin6_addr) != 1) {
        address->four = (struct sockaddr_in){AF_INET, htons(port)};
        if (inet_pton(AF_INET, text, &address->four.sin_addr) != 1) {
            errno = EINVAL;
            return -1;
        }
    }
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (fd >= 0)
        enable(fd, IPPROTO_TCP, TCP_NODELAY); /* accepted sockets inherit it */
    return fd;
}

int tcp_listen(const char *address, int port, int flags)
{
    union address at;
    AUTO_FD int fd = make_socket(address, port, flags, &at);
    if (fd < 0)
        return -1;
    enable(fd, SOL_SOCKET, SO_REUSEADDR);
    return bind(fd, &at.any, sizeof at) == 0 && listen(fd, SOMAXCONN) == 0 ? file_take(&fd) : -1;
}

int tcp_connect(const char *address, int port, int flags)
{
    union address at;
    AUTO_FD int fd = make_socket(address, port, flags, &at);
    if (fd < 0 || (connect(fd, &at.any, sizeof at) < 0 && errno != EINPROGRESS))
        return -1;
    /* On the loopback, a refusal is known at once. */
    int failure = 0;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    errno = failure;
    return failure ? -1 : file_take(&fd);
}

int tcp_accept(int listener, int flags)
{
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC | flags);
}

int tcp_port(int fd)
{
    union address at = {0};
    getsockname(fd, &at.any, &(socklen_t){sizeof at});
    return ntohs(at.four.sin_port);
}

void tcp_abort(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
}
