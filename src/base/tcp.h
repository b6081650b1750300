/* TCP sockets at literal IPv4 or IPv6 addresses. Needs only libc. */
#pragma once

enum { PORT_MAX = 65535 };

/* Each returns a close-on-exec socket, or -1 with errno set. `flags` may be SOCK_NONBLOCK. */
int tcp_listen(const char *address, int port, int flags);
int tcp_connect(const char *address, int port, int flags);
int tcp_accept(int listener, int flags);

int tcp_port(int fd);   /* the local port */
void tcp_abort(int fd); /* makes its close() reset the connection */
