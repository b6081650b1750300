/* An SSH session, through libssh2. Everything here blocks, and so belongs in the tunnel. */
#pragma once

#include "base/dynamic.h"
#include "engine/incus/ssh_config.h"

#include <libssh2.h>

/* Newer headers deprecate one of these, in favour of a function that older libraries lack. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* clang-format off */
#define SSH_CALLS(X) \
    X(libssh2_init) X(libssh2_version) X(libssh2_session_init_ex) X(libssh2_session_handshake) \
    X(libssh2_session_hostkey) X(libssh2_session_last_error) X(libssh2_session_last_errno) \
    X(libssh2_session_method_pref) X(libssh2_session_set_blocking) X(libssh2_session_callback_set) \
    X(libssh2_knownhost_init) X(libssh2_knownhost_readline) X(libssh2_knownhost_checkp) \
    X(libssh2_agent_init) X(libssh2_agent_set_identity_path) X(libssh2_agent_connect) \
    X(libssh2_agent_list_identities) X(libssh2_agent_get_identity) X(libssh2_agent_userauth) \
    X(libssh2_agent_free) X(libssh2_userauth_publickey_fromfile_ex) \
    X(libssh2_channel_open_ex) X(libssh2_channel_read_ex) X(libssh2_channel_write_ex) \
    X(libssh2_channel_eof) X(libssh2_channel_free)
/* clang-format on */

struct ssh {
    struct {
        SSH_CALLS(DYNAMIC_MEMBER)
    } lib;
    LIBSSH2_SESSION *session;
    struct ssh_config config;
    bool has_rsa; /* with SHA-2, without which no current server takes it */
    bool refused; /* the error is about trust, not about the network */
};

/* Shakes hands, with a server whose key is in a known_hosts file and no other. */
bool ssh_meet(struct ssh *ssh, int fd, struct error *error);
/* Tries the agent's keys and then the key files. `last_agent` is a socket to fall back on. */
bool ssh_log_in(struct ssh *ssh, const char *last_agent, struct error *error);
