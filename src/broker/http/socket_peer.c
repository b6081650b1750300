#include "broker/http/socket_peer.h"

#include "base/wire.h"

#include <openssl/err.h>
#include <poll.h>

enum { FULL = 256 * 1024, PLAIN_SIZE = 96 * 1024 };

struct socket_peer {
    struct peer base;
    struct wire *wire;
    SSL *ssl;
    struct buf early; /* written during the handshake */
    BIO_METHOD *method;
    const char *arrived; /* records that OpenSSL has yet to read, during socket_peer_feed() */
    size_t arrived_length;
    struct buf records; /* that it has written, until the end of the call */
    bool busy, ended;
};

/*
 * OpenSSL's way to the wire. A memory BIO would copy every byte once more in each direction, and
 * clear its buffer after every use.
 */
static int give_records(BIO *bio, char *bytes, size_t room, size_t *length)
{
    struct socket_peer *peer = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *length = MIN(room, peer->arrived_length);
    if (!*length) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(bytes, peer->arrived, *length);
    peer->arrived += *length;
    peer->arrived_length -= *length;
    return 1;
}

static int take_records(BIO *bio, const char *bytes, size_t length, size_t *taken)
{
    buf_add(&((struct socket_peer *)BIO_get_data(bio))->records, bytes, length);
    *taken = length;
    return 1;
}

static long control_records(BIO *bio UNUSED, int command, long number UNUSED, void *pointer UNUSED)
{
    return command == BIO_CTRL_FLUSH;
}

static void join_to_wire(struct socket_peer *peer)
{
    peer->method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "wire");
    BIO_meth_set_read_ex(peer->method, give_records);
    BIO_meth_set_write_ex(peer->method, take_records);
    BIO_meth_set_ctrl(peer->method, control_records);
    BIO *bio = BIO_new(peer->method);
    BIO_set_data(bio, peer);
    SSL_set_bio(peer->ssl, bio, bio);
}

static void send_records(struct socket_peer *peer)
{
    wire_write(peer->wire, peer->records.data, peer->records.length);
    buf_truncate(&peer->records, 0);
}

static void end(struct socket_peer *peer, const char *fault)
{
    if (!peer->ended) {
        peer->ended = true;
        peer->base.events->end(peer->base.user, fault);
    }
}

static const char *describe_failure(const struct socket_peer *peer)
{
    long verdict = SSL_get_verify_result(peer->ssl);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return verdict != X509_V_OK ? X509_verify_cert_error_string(verdict)
           : reason             ? reason
                                : "TLS failed";
}

static void decrypt(struct socket_peer *peer)
{
    char plain[PLAIN_SIZE];
    int status = SSL_ERROR_NONE;
    while (peer->wire && status == SSL_ERROR_NONE) {
        size_t length = 0;
        bool was_ready = SSL_is_init_finished(peer->ssl);
        ERR_clear_error();
        for (size_t got; length < sizeof plain && status == SSL_ERROR_NONE; length += got) {
            got = 0;
            if (!SSL_read_ex(peer->ssl, plain + length, sizeof plain - length, &got))
                status = SSL_get_error(peer->ssl, 0);
        }
        bool failed = status == SSL_ERROR_SSL || status == SSL_ERROR_SYSCALL;
        const char *fault = failed ? describe_failure(peer) : NULL;
        send_records(peer);
        if (!was_ready && !failed && SSL_is_init_finished(peer->ssl)) {
            peer_write(&peer->base, peer->early.data, peer->early.length);
            buf_free(&peer->early);
            peer->base.events->drained(peer->base.user);
        }
        if (length && peer->wire)
            peer->base.events->data(peer->base.user, plain, length);
        if (peer->wire && (failed || status == SSL_ERROR_ZERO_RETURN))
            end(peer, fault);
    }
}

static void release(struct socket_peer *peer)
{
    if (peer->wire || peer->busy)
        return;
    SSL_free(peer->ssl);
    BIO_meth_free(peer->method);
    buf_free(&peer->early);
    buf_free(&peer->records);
    free(peer);
}

void socket_peer_feed(struct peer *base, const char *bytes, size_t length)
{
    struct socket_peer *peer = (struct socket_peer *)base;
    if (peer->ended || !length)
        return;
    peer->busy = true;
    if (peer->ssl) {
        peer->arrived = bytes;
        peer->arrived_length = length;
        decrypt(peer);
        peer->arrived_length = 0;
    } else {
        peer->base.events->data(peer->base.user, bytes, length);
    }
    peer->busy = false;
    release(peer);
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    socket_peer_feed(user, bytes, length);
    return length;
}

static void on_end(void *user)
{
    struct socket_peer *peer = user;
    end(peer, peer->ssl && !SSL_is_init_finished(peer->ssl) ? "it hung up during the TLS handshake"
                                                            : NULL);
}

static void on_drained(void *user)
{
    struct socket_peer *peer = user;
    peer->base.events->drained(peer->base.user);
}

static void close_socket(struct peer *base, enum peer_closing how)
{
    struct socket_peer *peer = (struct socket_peer *)base;
    if (how != PEER_DROP && peer->ssl && SSL_is_init_finished(peer->ssl)) {
        SSL_shutdown(peer->ssl);
        send_records(peer);
    }
    (how == PEER_DROP ? wire_free : wire_finish)(peer->wire);
    peer->wire = NULL;
    release(peer);
}

static void write_socket(struct peer *base, const char *bytes, size_t length)
{
    struct socket_peer *peer = (struct socket_peer *)base;
    if (!peer->ssl) {
        wire_write(peer->wire, bytes, length);
    } else if (!SSL_is_init_finished(peer->ssl)) {
        buf_add(&peer->early, bytes, length);
    } else {
        SSL_write_ex(peer->ssl, bytes, length, &(size_t){0});
        send_records(peer);
    }
}

static bool is_full(const struct peer *base)
{
    const struct socket_peer *peer = (const struct socket_peer *)base;
    return wire_backlog(peer->wire) + peer->early.length > FULL;
}

static void pause_socket(struct peer *base, bool paused)
{
    wire_pause(((struct socket_peer *)base)->wire, paused);
}

struct peer *socket_peer_new(uv_loop_t *loop, int fd, SSL *ssl, const struct peer_events *events,
                             void *user)
{
    static const struct wire_events wire_events = {on_data, on_end, on_drained};
    static const struct peer_ops ops = {write_socket, is_full, pause_socket, close_socket};
    struct socket_peer *peer = mem_alloc(sizeof *peer);
    *peer = (struct socket_peer){{&ops, events, user}, wire_new(loop, fd, &wire_events, peer), ssl};
    if (ssl) {
        join_to_wire(peer);
        SSL_do_handshake(ssl);
        send_records(peer);
    }
    return &peer->base;
}

bool socket_peer_is_gone(const struct peer *base)
{
    return poll(&(struct pollfd){wire_fd(((const struct socket_peer *)base)->wire)}, 1, 0) > 0;
}

bool socket_peer_chose_h2(const struct peer *base)
{
    const unsigned char *name = NULL;
    unsigned length = 0;
    SSL_get0_alpn_selected(((const struct socket_peer *)base)->ssl, &name, &length);
    return length == 2 && memcmp(name, "h2", 2) == 0;
}
