/*
 * One SSH session, with a channel to Incus's socket for each client.
 *
 * Once logged in, libssh2 reads from a buffer and writes to a wire. A write that had to be tried
 * again would have to come before any other, which 1.10 enforces by failing; here none ever does.
 */
#include "engine/incus/tunnel.h"

#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "engine/incus/ssh.h"

#include <arpa/inet.h>

#define STREAMLOCAL "direct-streamlocal@openssh.com"

enum { CHUNK = 32 * 1024, WITH_RSA_SHA2 = 0x010b00 };

struct lane {
    struct ssh_tunnel *ssh_tunnel;
    struct wire *client;      /* NULL once that side has ended */
    LIBSSH2_CHANNEL *channel; /* NULL until it is open */
    struct buf unsent;
    bool failed;
};

struct ssh_tunnel {
    struct tunnel *tunnel;
    struct ssh ssh;
    struct buf request; /* what follows a channel's type: where it leads */
    struct wire *server;
    struct buf received;
    size_t used;         /* of `received` */
    struct lane **lanes; /* oldest first, since channels open one at a time */
    size_t lane_count;
};

static LIBSSH2_CHANNEL *open_channel(struct ssh_tunnel *ssh_tunnel)
{
    return libssh2_channel_open_ex(ssh_tunnel->ssh.session, STREAMLOCAL, strlen(STREAMLOCAL),
                                   LIBSSH2_CHANNEL_WINDOW_DEFAULT, LIBSSH2_CHANNEL_PACKET_DEFAULT,
                                   ssh_tunnel->request.data, ssh_tunnel->request.length);
}

static void drop_client(struct lane *lane)
{
    wire_finish(lane->client);
    lane->client = NULL;
}

static void fail_lane(struct lane *lane)
{
    lane->failed = true;
    drop_client(lane);
    buf_free(&lane->unsent);
}

/* Returns whether anything moved. */
static bool move_bytes(struct ssh_tunnel *ssh_tunnel, struct lane *lane)
{
    ssize_t sent = 0, got = 0;
    if (lane->unsent.length && wire_backlog(ssh_tunnel->server) < TUNNEL_BACKLOG)
        sent = libssh2_channel_write_ex(lane->channel, 0, lane->unsent.data, lane->unsent.length);
    buf_drop_front(&lane->unsent, MAX(sent, 0));
    char bytes[CHUNK];
    bool reading = lane->client && wire_backlog(lane->client) < TUNNEL_BACKLOG;
    if (reading && (got = libssh2_channel_read_ex(lane->channel, 0, bytes, CHUNK)) > 0)
        wire_write(lane->client, bytes, got);
    if ((sent < 0 && sent != LIBSSH2_ERROR_EAGAIN) || (got < 0 && got != LIBSSH2_ERROR_EAGAIN) ||
        (reading && got <= 0 && libssh2_channel_eof(lane->channel)))
        fail_lane(lane);
    if (lane->client)
        wire_pause(lane->client, lane->unsent.length);
    return sent > 0 || got > 0;
}

static bool is_over(struct lane *lane)
{
    if (lane->client || lane->unsent.length)
        return false;
    return lane->channel ? libssh2_channel_free(lane->channel) != LIBSSH2_ERROR_EAGAIN
                         : lane->failed;
}

static bool instance_op_once(struct ssh_tunnel *ssh_tunnel)
{
    const struct ssh *ssh = &ssh_tunnel->ssh;
    size_t used = ssh_tunnel->used;
    bool moved = false, opening = false;
    for (size_t i = 0; i < ssh_tunnel->lane_count; i++) {
        struct lane *lane = ssh_tunnel->lanes[i];
        if (!lane->channel && !lane->failed && !opening &&
            !(lane->channel = open_channel(ssh_tunnel))) {
            opening = libssh2_session_last_errno(ssh->session) == LIBSSH2_ERROR_EAGAIN;
            if (!opening)
                fail_lane(lane);
        }
        if (lane->channel && !lane->failed)
            moved |= move_bytes(ssh_tunnel, lane);
        if (is_over(lane)) {
            buf_free(&lane->unsent);
            free(lane);
            ARRAY_REMOVE(ssh_tunnel->lanes, ssh_tunnel->lane_count, i--);
        }
    }
    /* Reading for one channel also takes in what is for those before it. */
    return moved || ssh_tunnel->used != used;
}

static void op(void *user)
{
    struct ssh_tunnel *ssh_tunnel = user;
    while (instance_op_once(ssh_tunnel))
        continue;
    buf_drop_front(&ssh_tunnel->received, ssh_tunnel->used);
    ssh_tunnel->used = 0;
}

static size_t on_client_data(void *user, const char *bytes, size_t length)
{
    struct lane *lane = user;
    buf_add(&lane->unsent, bytes, length);
    wire_pause(lane->client, true);
    op(lane->ssh_tunnel);
    return length;
}

static void on_client_drained(void *user)
{
    op(((struct lane *)user)->ssh_tunnel);
}

static void on_client_end(void *user)
{
    drop_client(user);
    on_client_drained(user);
}

static void carry(struct tunnel *tunnel, int client)
{
    static const struct wire_events events = {on_client_data, on_client_end, on_client_drained};
    struct ssh_tunnel *ssh_tunnel = tunnel->state;
    struct lane *lane = mem_alloc(sizeof *lane);
    *lane = (struct lane){ssh_tunnel, wire_new(&tunnel->loop, client, &events, lane)};
    ARRAY_PUSH(ssh_tunnel->lanes, ssh_tunnel->lane_count) = lane;
    op(ssh_tunnel);
}

static size_t on_server_data(void *user, const char *bytes, size_t length)
{
    struct ssh_tunnel *ssh_tunnel = user;
    buf_add(&ssh_tunnel->received, bytes, length);
    op(ssh_tunnel);
    return length;
}

static void on_server_end(void *user)
{
    const struct ssh_tunnel *ssh_tunnel = user;
    AUTO_ERROR struct error error = {0};
    error_set(&error, NULL, "the SSH connection to %s ended", ssh_tunnel->ssh.config.host_name);
    tunnel_fail(ssh_tunnel->tunnel, &error);
}

static ssize_t send_bytes(libssh2_socket_t fd UNUSED, const void *bytes, size_t length,
                          int flags UNUSED, void **user)
{
    wire_write(((struct ssh_tunnel *)*user)->server, bytes, length);
    return (ssize_t)length;
}

static ssize_t receive_bytes(libssh2_socket_t fd UNUSED, void *bytes, size_t length,
                             int flags UNUSED, void **user)
{
    struct ssh_tunnel *ssh_tunnel = *user;
    length = MIN(length, ssh_tunnel->received.length - ssh_tunnel->used);
    if (!length)
        return -EAGAIN;
    memcpy(bytes, ssh_tunnel->received.data + ssh_tunnel->used, length);
    ssh_tunnel->used += length;
    return (ssize_t)length;
}

static bool find_socket(struct ssh_tunnel *ssh_tunnel, struct error *error)
{
    const char *given = ssh_tunnel->tunnel->address.path;
    const char *const *const named = LIST(given);
    for (const char *const *path = given ? named : address_usual_sockets; *path; path++) {
        /* The path as a string, and then an empty string and a number, which are reserved. */
        uint32_t length = htonl(strlen(*path)), reserved[2] = {0};
        buf_truncate(&ssh_tunnel->request, 0);
        buf_add(&ssh_tunnel->request, &length, sizeof length);
        buf_add_text(&ssh_tunnel->request, *path);
        buf_add(&ssh_tunnel->request, reserved, sizeof reserved);
        LIBSSH2_CHANNEL *channel = open_channel(ssh_tunnel);
        if (channel) {
            libssh2_channel_free(channel);
            return true;
        }
    }
    return error_set(error,
                     "Incus must be running there, the user in the group incus-admin or incus, and "
                     "sshd's AllowStreamLocalForwarding and AllowTcpForwarding left on.",
                     "sshd on %s cannot open Incus's socket %s", ssh_tunnel->ssh.config.host_name,
                     given ? given : address_usual_sockets[0]);
}

static bool prepare(struct ssh_tunnel *ssh_tunnel, struct error *error)
{
    const struct address *address = &ssh_tunnel->tunnel->address;
    struct ssh *ssh = &ssh_tunnel->ssh;
    ssh->config = (struct ssh_config){.user = mem_strdup(address->user), .port = address->port};
    if (!ssh_config_load(&ssh->config, address->host, paths_home(), error))
        return false;
    if (ssh->config.proxy && !text_equal(ssh->config.proxy, "none"))
        return error_set(error,
                         "Forward Incus's socket with `ssh -N -L PATH:/var/lib/incus/unix.socket`, "
                         "and add the host as unix:PATH.",
                         "%s is reached through %s, which libssh2 cannot do", address->host,
                         ssh->config.proxy_kind);
    ssh->has_rsa = libssh2_version(WITH_RSA_SHA2);
    if (libssh2_init(0) == 0)
        ssh->session = libssh2_session_init_ex(NULL, NULL, NULL, ssh_tunnel);
    return ssh->session || error_set(error, NULL, "cannot start libssh2");
}

bool tunnel_open_ssh(struct tunnel *tunnel, struct error *error)
{
    static const struct wire_events events = {on_server_data, on_server_end, op};
    struct ssh_tunnel *ssh_tunnel = tunnel->state = mem_alloc(sizeof *ssh_tunnel);
    struct ssh *ssh = &ssh_tunnel->ssh;
    ssh_tunnel->tunnel = tunnel;
    tunnel->refused = !prepare(ssh_tunnel, error);
    int fd =
        tunnel->refused ? -1 : tunnel_dial(tunnel, ssh->config.host_name, ssh->config.port, error);
    AUTO_FREE char *agent = record_unpack_bytes(json_object_get(tunnel->settings, "agent"));
    if (fd < 0 || !ssh_meet(ssh, fd, error) || !ssh_log_in(ssh, agent, error) ||
        !find_socket(ssh_tunnel, error)) {
        tunnel->refused |= ssh->refused;
        return false;
    }
    ssh_tunnel->server = wire_new(&tunnel->loop, fd, &events, ssh_tunnel);
    libssh2_session_set_blocking(ssh->session, 0);
    libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_SEND, send_bytes);
    libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_RECV, receive_bytes);
    tunnel->carry = carry;
    return true;
}
