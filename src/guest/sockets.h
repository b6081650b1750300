/* The guest's listening TCP sockets, read from /proc. */
#pragma once

#include <netinet/in.h>
#include <stddef.h>

struct listening {
    int port;
    char address[INET6_ADDRSTRLEN];
    unsigned long inode;
    char program[32];
};

/* The caller frees the result. The helper's own sockets for the broker are left out. */
struct listening *sockets_find(size_t *count);
void sockets_name_programs(struct listening *sockets, size_t count);
