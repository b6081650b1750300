#include "broker/keeper/authority.h"

#include "base/certificate.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <openssl/pem.h>

enum { AUTHORITY_DAYS = 3650, LEAF_DAYS = 30, LONGEST_COMMON_NAME = 64 };

struct authority {
    X509 *certificate;
    EVP_PKEY *key, *leaf_key;
};

static bool save(const char *path, BIO *text, mode_t mode, struct error *error)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(text, &bytes);
    return file_replace(path, bytes, length, mode, error) && BIO_reset(text) > 0;
}

static bool create(const char *key_path, const char *path, struct error *error)
{
    AUTO_FREE char *id = record_new_id();
    AUTO_FREE char *name = mem_printf("Coppice broker %s", id);
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate =
        key ? certificate_issue(name, key, AUTHORITY_DAYS,
                                LIST("basicConstraints", "critical,CA:TRUE,pathlen:0", "keyUsage",
                                     "critical,keyCertSign,cRLSign", "subjectKeyIdentifier",
                                     "hash"),
                                NULL, key)
            : NULL;
    BIO *text = BIO_new(BIO_s_mem());
    bool ok = certificate && PEM_write_bio_PrivateKey(text, key, NULL, NULL, 0, NULL, NULL) &&
              save(key_path, text, 0600, error) && PEM_write_bio_X509(text, certificate) &&
              save(path, text, 0644, error);
    BIO_free(text);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return ok || error_prefix(error, "cannot make the broker's certificate authority");
}

static X509 *read_certificate(const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    BIO_free(file);
    return certificate;
}

static bool report_damage(const struct paths *paths, struct error *error)
{
    return error_set(error, "Delete that folder and run `coppice server stop`: a new one is made.",
                     "the certificate authority in %s/broker is damaged or has expired",
                     paths->data);
}

bool authority_describe(const struct paths *paths, struct buf *certificate, struct buf *hash,
                        struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/broker", paths->data);
    AUTO_FREE char *path = mem_printf("%s/ca.pem", folder);
    AUTO_FREE char *key_path = mem_printf("%s/ca.key", folder);
    if (!file_exists(path) &&
        !(file_make_dirs(folder, 0700, error) && create(key_path, path, error)))
        return false;
    X509 *parsed = read_certificate(path);
    bool ok = parsed && X509_cmp_current_time(X509_get0_notAfter(parsed)) > 0;
    if (ok)
        buf_printf(hash, "%08lx", X509_subject_name_hash(parsed));
    X509_free(parsed);
    return ok ? file_read(path, 1 << 16, certificate, error) : report_damage(paths, error);
}

struct authority *authority_open(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/broker/ca.pem", paths->data);
    AUTO_FREE char *key_path = mem_printf("%s/broker/ca.key", paths->data);
    struct authority *authority = mem_alloc(sizeof *authority);
    BIO *file = BIO_new_file(key_path, "r");
    authority->key = file ? PEM_read_bio_PrivateKey(file, NULL, NULL, NULL) : NULL;
    BIO_free(file);
    authority->certificate = read_certificate(path);
    authority->leaf_key = EVP_EC_gen("P-256");
    if (!authority->key || !authority->certificate || !authority->leaf_key) {
        authority_free(authority);
        report_damage(paths, error);
        return NULL;
    }
    return authority;
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    EVP_PKEY_free(authority->leaf_key);
    free(authority);
}

static void take_text(BIO *text, struct buf *pem)
{
    char *bytes = NULL;
    long length = BIO_get_mem_data(text, &bytes);
    buf_add(pem, bytes, length);
    BIO_free(text);
}

void authority_add_leaf_key(const struct authority *authority, struct buf *pem)
{
    BIO *text = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(text, authority->leaf_key, NULL, NULL, 0, NULL, NULL);
    take_text(text, pem);
}

void authority_add_leaf(const struct authority *authority, const char *host, struct buf *pem)
{
    bool is_address = inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
    AUTO_FREE char *names = mem_printf("%s:%s", is_address ? "IP" : "DNS", host);
    X509 *leaf = certificate_issue(
        strlen(host) <= LONGEST_COMMON_NAME ? host : "Coppice", authority->leaf_key, LEAF_DAYS,
        LIST("basicConstraints", "critical,CA:FALSE", "keyUsage", "critical,digitalSignature",
             "extendedKeyUsage", "serverAuth", "subjectKeyIdentifier", "hash",
             "authorityKeyIdentifier", "keyid:always", "subjectAltName", names),
        authority->certificate, authority->key);
    BIO *text = BIO_new(BIO_s_mem());
    if (leaf)
        PEM_write_bio_X509(text, leaf);
    take_text(text, pem);
    X509_free(leaf);
}
