#include "broker/peer.h"

#include "base/wire.h"

#include <openssl/err.h>
#include <poll.h>

enum { FULL = 256 * 1024, PLAIN_SIZE = 96 * 1024 };

struct peer {
    struct wire *wire;
    SSL *ssl;
    const struct peer_events *events;
    void *user;
    struct buf early; /* written during the handshake */
    bool busy, ended;
};

static void send_records(struct peer *peer)
{
    BIO *out = SSL_get_wbio(peer->ssl);
    char *bytes = NULL;
    long length = BIO_get_mem_data(out, &bytes);
    if (length > 0) {
        wire_write(peer->wire, bytes, length);
        (void)BIO_reset(out);
    }
}

static void end(struct peer *peer, const char *fault)
{
    if (!peer->ended) {
        peer->ended = true;
        peer->events->end(peer->user, fault);
    }
}

static const char *describe_failure(const struct peer *peer)
{
    long verdict = SSL_get_verify_result(peer->ssl);
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return verdict != X509_V_OK ? X509_verify_cert_error_string(verdict)
           : reason             ? reason
                                : "TLS failed";
}

static void decrypt(struct peer *peer)
{
    char plain[PLAIN_SIZE];
    int status = SSL_ERROR_NONE;
    while (peer->wire && status == SSL_ERROR_NONE) {
        size_t length = 0;
        ERR_clear_error();
        for (size_t got; length < sizeof plain && status == SSL_ERROR_NONE; length += got) {
            got = 0;
            if (!SSL_read_ex(peer->ssl, plain + length, sizeof plain - length, &got))
                status = SSL_get_error(peer->ssl, 0);
        }
        bool failed = status == SSL_ERROR_SSL || status == SSL_ERROR_SYSCALL;
        const char *fault = failed ? describe_failure(peer) : NULL;
        send_records(peer);
        if (peer->early.length && !failed && SSL_is_init_finished(peer->ssl)) {
            peer_write(peer, peer->early.data, peer->early.length);
            buf_free(&peer->early);
            peer->events->drained(peer->user);
        }
        if (length && peer->wire)
            peer->events->data(peer->user, plain, length);
        if (peer->wire && (failed || status == SSL_ERROR_ZERO_RETURN))
            end(peer, fault);
    }
}

static void release(struct peer *peer)
{
    if (peer->wire || peer->busy)
        return;
    SSL_free(peer->ssl);
    buf_free(&peer->early);
    free(peer);
}

void peer_feed(struct peer *peer, const char *bytes, size_t length)
{
    if (peer->ended || !length)
        return;
    peer->busy = true;
    if (peer->ssl) {
        BIO_write(SSL_get_rbio(peer->ssl), bytes, (int)length);
        decrypt(peer);
    } else {
        peer->events->data(peer->user, bytes, length);
    }
    peer->busy = false;
    release(peer);
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    peer_feed(user, bytes, length);
    return length;
}

static void on_end(void *user)
{
    struct peer *peer = user;
    end(peer, peer->ssl && !SSL_is_init_finished(peer->ssl) ? "it hung up during the TLS handshake"
                                                            : NULL);
}

static void on_drained(void *user)
{
    struct peer *peer = user;
    peer->events->drained(peer->user);
}

struct peer *peer_new(uv_loop_t *loop, int fd, SSL *ssl, const struct peer_events *events,
                      void *user)
{
    static const struct wire_events wire_events = {on_data, on_end, on_drained};
    struct peer *peer = mem_alloc(sizeof *peer);
    *peer = (struct peer){wire_new(loop, fd, &wire_events, peer), ssl, events, user};
    if (ssl) {
        SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
        SSL_do_handshake(ssl);
        send_records(peer);
    }
    return peer;
}

void peer_free(struct peer *peer)
{
    if (peer) {
        wire_free(peer->wire);
        peer->wire = NULL;
        release(peer);
    }
}

void peer_finish(struct peer *peer)
{
    if (!peer)
        return;
    if (peer->ssl && SSL_is_init_finished(peer->ssl)) {
        SSL_shutdown(peer->ssl);
        send_records(peer);
    }
    wire_finish(peer->wire);
    peer->wire = NULL;
    release(peer);
}

void peer_write(struct peer *peer, const void *bytes, size_t length)
{
    if (!peer->ssl) {
        wire_write(peer->wire, bytes, length);
    } else if (!SSL_is_init_finished(peer->ssl)) {
        buf_add(&peer->early, bytes, length);
    } else if (length) {
        SSL_write_ex(peer->ssl, bytes, length, &(size_t){0});
        send_records(peer);
    }
}

bool peer_is_full(const struct peer *peer)
{
    return peer && wire_backlog(peer->wire) + peer->early.length > FULL;
}

bool peer_is_gone(const struct peer *peer)
{
    return poll(&(struct pollfd){wire_fd(peer->wire)}, 1, 0) > 0;
}

void peer_pause(struct peer *peer, bool paused)
{
    if (peer)
        wire_pause(peer->wire, paused);
}
