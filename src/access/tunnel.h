/* A TCP connection on the host, joined to the stdin and stdout of a command in a branch. */
#pragma once

#include "link/link.h"

struct port_tunnel;

/* Takes `fd`. `ended` runs when it ends by itself, just before it is freed. */
struct port_tunnel *tunnel_open(uv_loop_t *loop, int fd, struct link *link,
                                const struct command *command,
                                void (*ended)(void *user, struct port_tunnel *tunnel), void *user);
/* Resets the connection and frees it. No callback follows. */
void tunnel_cut(struct port_tunnel *tunnel);
