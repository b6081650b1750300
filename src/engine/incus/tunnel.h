/*
 * `coppice __incus tunnel`: makes a remote Incus look like a local socket. It alone holds the
 * user's keys and does TLS or SSH, so a name server, an agent or a handshake can take their time
 * without holding up the server. One runs for each remote host that is connected.
 *
 * Descriptor 3 is the socket to listen on. On descriptor 4 it writes a line of JSON when it is
 * connected, or with an "error" when it cannot go on, and it ends when that descriptor does.
 */
#pragma once

#include "base/error.h"
#include "engine/incus/address.h"

#include <jansson.h>
#include <sys/socket.h>
#include <uv.h>

enum { TUNNEL_BACKLOG = 256 * 1024 }; /* a side with this much unsent is not given more */

struct incus_tunnel {
    uv_loop_t loop;
    const json_t *settings; /* the host's record */
    struct address address;
    struct sockaddr_storage peer; /* as tunnel_dial() found it */
    socklen_t peer_length;
    void (*carry)(struct incus_tunnel *tunnel, int client); /* takes the descriptor */
    void *state;
    bool refused; /* retrying will not fix the error */
};

int tunnel_main(const char *settings);
/* A blocking TCP connection, or -1. */
int tunnel_dial(struct incus_tunnel *tunnel, const char *host, int port, struct error *error);
void tunnel_tune(int fd);
_Noreturn void tunnel_fail(const struct incus_tunnel *tunnel, const struct error *error);

/* These check the server and log in, blocking, and then set `carry`. */
bool tunnel_open_tls(struct incus_tunnel *tunnel, struct error *error);
bool tunnel_open_ssh(struct incus_tunnel *tunnel, struct error *error);
