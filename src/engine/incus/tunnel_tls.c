/* A TLS connection for each client. The server is known by its certificate's fingerprint alone. */
#include "engine/incus/tunnel.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "engine/incus/identity.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

enum { INCUS_PORT = 8443, CHUNK = 16 * 1024 };

struct tls_relay {
    struct wire *client, *server;
    SSL *ssl;
    BIO *in, *out;
};

/* An unknown certificate ends the tunnel, before the server sees our certificate or a request. */
static int check_server(X509_STORE_CTX *store, void *user)
{
    struct incus_tunnel *tunnel = user;
    AUTO_FREE char *shown = identity_fingerprint(X509_STORE_CTX_get0_cert(store));
    const char *pinned = record_text(tunnel->settings, "fingerprint");
    if (pinned && text_equal(shown, pinned))
        return 1;
    AUTO_ERROR struct error error = {0};
    if (pinned)
        error_set(&error,
                  "Someone may be in between. If the server has a new certificate, get a token "
                  "there and run `coppice host add` with --replace.",
                  "its certificate has the fingerprint %s, not the pinned %s", shown, pinned);
    else
        error_set(&error,
                  "Run `incus config trust add NAME` on the server, and give what it prints as "
                  "--token.",
                  "nothing vouches for its certificate, which has the fingerprint %s", shown);
    tunnel->refused = true;
    tunnel_fail(tunnel, &error);
}

static void end_relay(void *user)
{
    struct tls_relay *relay = user;
    wire_finish(relay->client);
    wire_finish(relay->server);
    SSL_free(relay->ssl);
    free(relay);
}

static void send_records(void *user)
{
    struct tls_relay *relay = user;
    char *bytes;
    long length = BIO_get_mem_data(relay->out, &bytes);
    wire_write(relay->server, bytes, length);
    (void)BIO_reset(relay->out);
    wire_pause(relay->client,
               !SSL_is_init_finished(relay->ssl) || wire_backlog(relay->server) > TUNNEL_BACKLOG);
    wire_pause(relay->server, wire_backlog(relay->client) > TUNNEL_BACKLOG);
}

static size_t on_plain(void *user, const char *bytes, size_t length)
{
    struct tls_relay *relay = user;
    if (SSL_write(relay->ssl, bytes, (int)length) > 0)
        send_records(relay);
    else
        end_relay(relay);
    return length;
}

static size_t on_records(void *user, const char *bytes, size_t length)
{
    struct tls_relay *relay = user;
    BIO_write(relay->in, bytes, (int)length);
    ERR_clear_error();
    char plain[CHUNK];
    int got;
    while ((got = SSL_read(relay->ssl, plain, sizeof plain)) > 0)
        wire_write(relay->client, plain, got);
    if (SSL_get_error(relay->ssl, got) == SSL_ERROR_WANT_READ)
        send_records(relay);
    else
        end_relay(relay);
    return length;
}

static void carry(struct incus_tunnel *tunnel, int client)
{
    static const struct wire_events near = {on_plain, end_relay, send_records},
                                    far = {on_records, end_relay, send_records};
    AUTO_FD int accepted = client;
    AUTO_FD int fd = socket(tunnel->peer.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    tunnel_tune(fd);
    if (connect(fd, (struct sockaddr *)&tunnel->peer, tunnel->peer_length) && errno != EINPROGRESS)
        return;
    struct tls_relay *relay = mem_alloc(sizeof *relay);
    *relay = (struct tls_relay){wire_new(&tunnel->loop, file_take(&accepted), &near, relay),
                                wire_new(&tunnel->loop, file_take(&fd), &far, relay),
                                SSL_new(tunnel->state), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem())};
    SSL_set_bio(relay->ssl, relay->in, relay->out);
    SSL_connect(relay->ssl);
    send_records(relay);
}

static const char *last_problem(void)
{
    unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return text_or(reason, "the connection ended");
}

static int no_passphrase(char *buffer UNUSED, int size UNUSED, int writing UNUSED,
                         void *user UNUSED)
{
    return -1;
}

bool tunnel_open_tls(struct incus_tunnel *tunnel, struct error *error)
{
    SSL_CTX *context = tunnel->state = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, check_server, tunnel);
    SSL_CTX_set_default_passwd_cb(context, no_passphrase);
    AUTO_FREE char *certificate =
        record_unpack_bytes(json_object_get(tunnel->settings, "certificate"));
    AUTO_FREE char *key = record_unpack_bytes(json_object_get(tunnel->settings, "key"));
    tunnel->refused = !certificate || !key ||
                      SSL_CTX_use_certificate_chain_file(context, certificate) != 1 ||
                      SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1;
    if (tunnel->refused)
        return error_set(error, "Both must be PEM files, and the key without a passphrase.",
                         "cannot use the certificate %s with the key %s: %s", certificate, key,
                         last_problem());
    const struct address *address = &tunnel->address;
    AUTO_FD int fd =
        tunnel_dial(tunnel, address->host, address->port ? address->port : INCUS_PORT, error);
    if (fd < 0)
        return false;
    SSL *probe = SSL_new(context);
    bool connected = SSL_set_fd(probe, fd) && SSL_connect(probe) == 1;
    SSL_free(probe);
    tunnel->carry = carry;
    return connected || error_set(error, "Check that Incus's core.https_address is this port.",
                                  "no TLS with %s: %s", address->host, last_problem());
}
