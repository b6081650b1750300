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

struct passage {
    struct wire *client, *server;
    SSL *ssl;
    BIO *in, *out;
};

/* A stranger ends the tunnel, before it has seen our certificate or any request. */
static int check_server(X509_STORE_CTX *store, void *user)
{
    struct tunnel *tunnel = user;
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

static void end_passage(void *user)
{
    struct passage *passage = user;
    wire_finish(passage->client);
    wire_finish(passage->server);
    SSL_free(passage->ssl);
    free(passage);
}

static void send_records(void *user)
{
    struct passage *passage = user;
    char *bytes;
    long length = BIO_get_mem_data(passage->out, &bytes);
    wire_write(passage->server, bytes, length);
    (void)BIO_reset(passage->out);
    wire_pause(passage->client, !SSL_is_init_finished(passage->ssl) ||
                                    wire_backlog(passage->server) > TUNNEL_BACKLOG);
    wire_pause(passage->server, wire_backlog(passage->client) > TUNNEL_BACKLOG);
}

static size_t on_plain(void *user, const char *bytes, size_t length)
{
    struct passage *passage = user;
    if (SSL_write(passage->ssl, bytes, (int)length) > 0)
        send_records(passage);
    else
        end_passage(passage);
    return length;
}

static size_t on_records(void *user, const char *bytes, size_t length)
{
    struct passage *passage = user;
    BIO_write(passage->in, bytes, (int)length);
    ERR_clear_error();
    char plain[CHUNK];
    int got;
    while ((got = SSL_read(passage->ssl, plain, sizeof plain)) > 0)
        wire_write(passage->client, plain, got);
    if (SSL_get_error(passage->ssl, got) == SSL_ERROR_WANT_READ)
        send_records(passage);
    else
        end_passage(passage);
    return length;
}

static void carry(struct tunnel *tunnel, int client)
{
    static const struct wire_events near = {on_plain, end_passage, send_records},
                                    far = {on_records, end_passage, send_records};
    AUTO_FD int accepted = client;
    AUTO_FD int fd = socket(tunnel->peer.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    tunnel_tune(fd);
    if (connect(fd, (struct sockaddr *)&tunnel->peer, tunnel->peer_length) && errno != EINPROGRESS)
        return;
    struct passage *passage = mem_alloc(sizeof *passage);
    *passage = (struct passage){wire_new(&tunnel->loop, file_take(&accepted), &near, passage),
                                wire_new(&tunnel->loop, file_take(&fd), &far, passage),
                                SSL_new(tunnel->state), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem())};
    SSL_set_bio(passage->ssl, passage->in, passage->out);
    SSL_connect(passage->ssl);
    send_records(passage);
}

static const char *last_problem(void)
{
    unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "the connection ended";
}

static int no_passphrase(char *buffer UNUSED, int size UNUSED, int writing UNUSED,
                         void *user UNUSED)
{
    return -1;
}

bool tunnel_open_tls(struct tunnel *tunnel, struct error *error)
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
