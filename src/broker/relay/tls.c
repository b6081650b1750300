#include "broker/relay/tls.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/relay/keeper_call.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <time.h>

/* For TLS 1.3, the fastest first. */
#define CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"

enum { DAY = 24 * 3600, KEPT_LEAVES = 256 };

struct tls {
    SSL_CTX *serving, *connecting;
    X509_LOOKUP_METHOD *by_hash;
    bool has_roots;
    EVP_PKEY *leaf_key;
    struct leaf {
        char *host;
        X509 *certificate;
        time_t made;
    } leaves[KEPT_LEAVES];
};

static BIO *ask_for_pem(enum keeper_message type, struct keeper_request request)
{
    json_auto_t *answer = keeper_call(type, &request, NULL);
    BIO *text = BIO_new(BIO_s_mem());
    BIO_puts(text, record_text_or(answer, "pem", ""));
    return text;
}

static void add_roots(X509_STORE *store, struct maybe_int hash)
{
    BIO *text = ask_for_pem(KEEPER_ROOTS, (struct keeper_request){.hash = hash});
    ERR_set_mark();
    while (BIO_pending(text)) {
        X509 *root = PEM_read_bio_X509_AUX(text, NULL, NULL, NULL);
        if (root)
            X509_STORE_add_cert(store, root);
        X509_free(root);
    }
    ERR_pop_to_mark();
    BIO_free(text);
}

/* In place of OpenSSL's own search of the system's folders, for an issuer that the store lacks. */
static int find_by_hash(X509_LOOKUP *lookup, X509_LOOKUP_TYPE type, const X509_NAME *name,
                        X509_OBJECT *result)
{
    if (type != X509_LU_X509)
        return 0;
    struct maybe_int hash = KNOWN((int64_t)X509_NAME_hash_ex(name, NULL, NULL, NULL));
    X509_STORE *store = X509_LOOKUP_get_store(lookup);
    add_roots(store, hash);
    X509 *stored = X509_OBJECT_get0_X509(
        X509_OBJECT_retrieve_by_subject(X509_STORE_get0_objects(store), type, name));
    if (!stored || !X509_OBJECT_set1_X509(result, stored))
        return 0;
    X509_free(stored); /* the result only borrows it: OpenSSL never releases that reference */
    return 1;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offered, unsigned length, void *user UNUSED)
{
    const unsigned char *ours = SSL_get_app_data(ssl);
    int result = length && ours ? SSL_select_next_proto((unsigned char **)chosen, size, ours,
                                                        strlen((const char *)ours), offered, length)
                                : OPENSSL_NPN_NO_OVERLAP;
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

struct tls *tls_new(void)
{
    SSL_CTX *serving = SSL_CTX_new(TLS_server_method());
    SSL_CTX *connecting = SSL_CTX_new(TLS_client_method());
    X509_LOOKUP_METHOD *by_hash = X509_LOOKUP_meth_new("keeper");
    if (!serving || !connecting || !by_hash || RAND_status() != 1)
        return NULL;
    X509_LOOKUP_meth_set_get_by_subject(by_hash, find_by_hash);

    SSL_CTX_set_min_proto_version(serving, TLS1_2_VERSION);
    SSL_CTX_set_ciphersuites(serving, CIPHERS);
    SSL_CTX_set_alpn_select_cb(serving, choose_protocol, NULL);
    SSL_CTX_set_options(serving, SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_session_cache_mode(serving, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(serving, 0);

    SSL_CTX_set_min_proto_version(connecting, TLS1_2_VERSION);
    SSL_CTX_set_ciphersuites(connecting, CIPHERS);
    SSL_CTX_set_verify(connecting, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_options(connecting, SSL_OP_NO_RENEGOTIATION);

    struct tls *tls = mem_alloc(sizeof *tls);
    *tls = (struct tls){serving, connecting, by_hash};
    return tls;
}

void tls_forget_roots(struct tls *tls)
{
    tls->has_roots = false;
}

static X509 *find_leaf(struct tls *tls, const char *host)
{
    struct leaf *leaf = &tls->leaves[text_hash(host, strlen(host)) % KEPT_LEAVES];
    if (text_equal(leaf->host, host) && leaf->certificate && labs(time(NULL) - leaf->made) < DAY)
        return leaf->certificate;
    BIO *text = ask_for_pem(KEEPER_LEAF, (struct keeper_request){.host = host});
    X509_free(leaf->certificate);
    mem_replace(&leaf->host, host);
    leaf->made = time(NULL);
    leaf->certificate = PEM_read_bio_X509(text, NULL, NULL, NULL);
    BIO_free(text);
    return leaf->certificate;
}

SSL *tls_serve(struct tls *tls, const char *host)
{
    if (!tls->leaf_key) {
        BIO *text = ask_for_pem(KEEPER_LEAF, (struct keeper_request){0});
        tls->leaf_key = PEM_read_bio_PrivateKey(text, NULL, NULL, NULL);
        BIO_free(text);
    }
    X509 *leaf = tls->leaf_key ? find_leaf(tls, host) : NULL;
    SSL *ssl = leaf ? SSL_new(tls->serving) : NULL;
    if (!ssl || !SSL_use_cert_and_key(ssl, leaf, tls->leaf_key, NULL, 1)) {
        SSL_free(ssl);
        return NULL;
    }
    SSL_set_accept_state(ssl);
    return ssl;
}

static bool load_roots(struct tls *tls)
{
    X509_STORE *store = X509_STORE_new();
    if (!store)
        return false;
    SSL_CTX_set_cert_store(tls->connecting, store);
    add_roots(store, (struct maybe_int){0});
    return X509_STORE_add_lookup(store, tls->by_hash);
}

SSL *tls_connect(struct tls *tls, const char *host)
{
    tls->has_roots = tls->has_roots || load_roots(tls);
    SSL *ssl = tls->has_roots ? SSL_new(tls->connecting) : NULL;
    if (!ssl || !SSL_set1_host(ssl, host) || !SSL_set_tlsext_host_name(ssl, host)) {
        SSL_free(ssl);
        return NULL;
    }
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    SSL_set_connect_state(ssl);
    return ssl;
}
