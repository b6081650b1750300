/* An SSH session, through libssh2. Everything here blocks, and so belongs in the tunnel. */
#pragma once

#include "engine/incus/ssh_config.h"

#include <libssh2.h>

/* Newer headers deprecate one of these, in favour of a function that older libraries lack. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

struct ssh {
    LIBSSH2_SESSION *session;
    struct ssh_config config;
    bool has_rsa; /* with SHA-2, without which no current server takes it */
    bool refused; /* the error is about trust, not about the network */
};

/* Accepts only a server whose key is in a known_hosts file. */
bool ssh_handshake(struct ssh *ssh, int fd, struct error *error);
/* Tries the agent's keys and then the key files. `last_agent` is a socket to fall back on. */
bool ssh_log_in(struct ssh *ssh, const char *last_agent, struct error *error);
