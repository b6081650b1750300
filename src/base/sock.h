/* Unix stream sockets at paths of any length, and descriptors sent over them. Needs only libc. */
#pragma once

#include "base/error.h"

#include <sys/socket.h>

enum { SOCK_MAX_FDS = 253 }; /* the kernel's limit for one message */

/* Both return a non-blocking, close-on-exec socket, or -1 with errno set. */
int sock_listen(const char *path, struct error *error); /* replaces the file; mode 0600 */
int sock_connect(const char *path, struct error *error);

ssize_t sock_send(int socket, const void *bytes, size_t length, int fd); /* `fd` may be -1 */
ssize_t sock_receive(int socket, void *bytes, size_t length, int fds[SOCK_MAX_FDS], size_t *count);
