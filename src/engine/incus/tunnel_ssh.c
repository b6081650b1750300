/*
 * One SSH session, with a channel to Incus's socket for each client.
 *
 * Once logged in, libssh2 reads from a buffer and writes to a wire. libssh2 1.10 fails if another
 * write comes before the retry of a blocked one; a wire never blocks, so there are no retries.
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

struct forward {
    struct ssh_relay *relay;
    struct wire *client;      /* NULL once that side has ended */
    LIBSSH2_CHANNEL *channel; /* NULL until it is open */
    struct buf unsent;
    bool failed;
};

struct ssh_relay {
    struct incus_tunnel *tunnel;
    struct ssh ssh;
    struct buf request; /* what follows a channel's type: where it leads */
    struct wire *server;
    struct buf received;
    size_t used;               /* of `received` */
    struct forward **forwards; /* oldest first, since channels open one at a time */
    size_t forward_count;
};

static LIBSSH2_CHANNEL *open_channel(struct ssh_relay *relay)
{
    return libssh2_channel_open_ex(relay->ssh.session, STREAMLOCAL, strlen(STREAMLOCAL),
                                   LIBSSH2_CHANNEL_WINDOW_DEFAULT, LIBSSH2_CHANNEL_PACKET_DEFAULT,
                                   relay->request.data, relay->request.length);
}

static void drop_client(struct forward *forward)
{
    wire_finish(forward->client);
    forward->client = NULL;
}

static void fail_forward(struct forward *forward)
{
    forward->failed = true;
    drop_client(forward);
    buf_free(&forward->unsent);
}

/* Returns whether anything moved. */
static bool move_bytes(struct ssh_relay *relay, struct forward *forward)
{
    ssize_t sent = 0, got = 0;
    if (forward->unsent.length && wire_backlog(relay->server) < TUNNEL_BACKLOG)
        sent = libssh2_channel_write_ex(forward->channel, 0, forward->unsent.data,
                                        forward->unsent.length);
    buf_drop_front(&forward->unsent, MAX(sent, 0));
    char bytes[CHUNK];
    bool reading = forward->client && wire_backlog(forward->client) < TUNNEL_BACKLOG;
    if (reading && (got = libssh2_channel_read_ex(forward->channel, 0, bytes, CHUNK)) > 0)
        wire_write(forward->client, bytes, got);
    if ((sent < 0 && sent != LIBSSH2_ERROR_EAGAIN) || (got < 0 && got != LIBSSH2_ERROR_EAGAIN) ||
        (reading && got <= 0 && libssh2_channel_eof(forward->channel)))
        fail_forward(forward);
    if (forward->client)
        wire_pause(forward->client, forward->unsent.length);
    return sent > 0 || got > 0;
}

static bool is_over(struct forward *forward)
{
    if (forward->client || forward->unsent.length)
        return false;
    return forward->channel ? libssh2_channel_free(forward->channel) != LIBSSH2_ERROR_EAGAIN
                            : forward->failed;
}

static bool pump_once(struct ssh_relay *relay)
{
    const struct ssh *ssh = &relay->ssh;
    size_t used = relay->used;
    bool moved = false, opening = false;
    for (size_t i = 0; i < relay->forward_count; i++) {
        struct forward *forward = relay->forwards[i];
        if (!forward->channel && !forward->failed && !opening &&
            !(forward->channel = open_channel(relay))) {
            opening = libssh2_session_last_errno(ssh->session) == LIBSSH2_ERROR_EAGAIN;
            if (!opening)
                fail_forward(forward);
        }
        if (forward->channel && !forward->failed)
            moved |= move_bytes(relay, forward);
        if (is_over(forward)) {
            buf_free(&forward->unsent);
            free(forward);
            ARRAY_REMOVE(relay->forwards, relay->forward_count, i--);
        }
    }
    /* Reading for one channel also takes in what is for those before it. */
    return moved || relay->used != used;
}

static void pump(void *user)
{
    struct ssh_relay *relay = user;
    while (pump_once(relay))
        continue;
    buf_drop_front(&relay->received, relay->used);
    relay->used = 0;
}

static size_t on_client_data(void *user, const char *bytes, size_t length)
{
    struct forward *forward = user;
    buf_add(&forward->unsent, bytes, length);
    wire_pause(forward->client, true);
    pump(forward->relay);
    return length;
}

static void on_client_drained(void *user)
{
    pump(((struct forward *)user)->relay);
}

static void on_client_end(void *user)
{
    drop_client(user);
    on_client_drained(user);
}

static void carry(struct incus_tunnel *tunnel, int client)
{
    static const struct wire_events events = {on_client_data, on_client_end, on_client_drained};
    struct ssh_relay *relay = tunnel->state;
    struct forward *forward = mem_alloc(sizeof *forward);
    *forward = (struct forward){relay, wire_new(&tunnel->loop, client, &events, forward)};
    ARRAY_PUSH(relay->forwards, relay->forward_count) = forward;
    pump(relay);
}

static size_t on_server_data(void *user, const char *bytes, size_t length)
{
    struct ssh_relay *relay = user;
    buf_add(&relay->received, bytes, length);
    pump(relay);
    return length;
}

static void on_server_end(void *user)
{
    const struct ssh_relay *relay = user;
    AUTO_ERROR struct error error = {0};
    error_set(&error, NULL, "the SSH connection to %s ended", relay->ssh.config.host_name);
    tunnel_fail(relay->tunnel, &error);
}

static ssize_t send_bytes(libssh2_socket_t fd UNUSED, const void *bytes, size_t length,
                          int flags UNUSED, void **user)
{
    wire_write(((struct ssh_relay *)*user)->server, bytes, length);
    return (ssize_t)length;
}

static ssize_t receive_bytes(libssh2_socket_t fd UNUSED, void *bytes, size_t length,
                             int flags UNUSED, void **user)
{
    struct ssh_relay *relay = *user;
    length = MIN(length, relay->received.length - relay->used);
    if (!length)
        return -EAGAIN;
    memcpy(bytes, relay->received.data + relay->used, length);
    relay->used += length;
    return (ssize_t)length;
}

static bool find_socket(struct ssh_relay *relay, struct error *error)
{
    const char *given = relay->tunnel->address.path;
    const char *const *const named = LIST(given);
    for (const char *const *path = given ? named : address_usual_sockets; *path; path++) {
        /* The path as a string, and then an empty string and a number, which are reserved. */
        uint32_t length = htonl(strlen(*path)), reserved[2] = {0};
        buf_truncate(&relay->request, 0);
        buf_add(&relay->request, &length, sizeof length);
        buf_add_text(&relay->request, *path);
        buf_add(&relay->request, reserved, sizeof reserved);
        LIBSSH2_CHANNEL *channel = open_channel(relay);
        if (channel) {
            libssh2_channel_free(channel);
            return true;
        }
    }
    return error_set(error,
                     "Incus must be running there, the user in the group incus-admin or incus, and "
                     "sshd's AllowStreamLocalForwarding and AllowTcpForwarding left on.",
                     "sshd on %s cannot open Incus's socket %s", relay->ssh.config.host_name,
                     text_or(given, address_usual_sockets[0]));
}

static bool prepare(struct ssh_relay *relay, struct error *error)
{
    const struct address *address = &relay->tunnel->address;
    struct ssh *ssh = &relay->ssh;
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
        ssh->session = libssh2_session_init_ex(NULL, NULL, NULL, relay);
    return ssh->session || error_set(error, NULL, "cannot start libssh2");
}

bool tunnel_open_ssh(struct incus_tunnel *tunnel, struct error *error)
{
    static const struct wire_events events = {on_server_data, on_server_end, pump};
    struct ssh_relay *relay = tunnel->state = mem_alloc(sizeof *relay);
    struct ssh *ssh = &relay->ssh;
    relay->tunnel = tunnel;
    tunnel->refused = !prepare(relay, error);
    int fd =
        tunnel->refused ? -1 : tunnel_dial(tunnel, ssh->config.host_name, ssh->config.port, error);
    AUTO_FREE char *agent = record_unpack_bytes(json_object_get(tunnel->settings, "agent"));
    if (fd < 0 || !ssh_handshake(ssh, fd, error) || !ssh_log_in(ssh, agent, error) ||
        !find_socket(relay, error)) {
        tunnel->refused |= ssh->refused;
        return false;
    }
    relay->server = wire_new(&tunnel->loop, fd, &events, relay);
    libssh2_session_set_blocking(ssh->session, 0);
    libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_SEND, send_bytes);
    libssh2_session_callback_set(ssh->session, LIBSSH2_CALLBACK_RECV, receive_bytes);
    tunnel->carry = carry;
    return true;
}
