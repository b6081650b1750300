#include "broker/keeper/roots.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#include <openssl/pem.h>

/* False if it has none. Such a file may hold a private key too. */
static bool add_file(const char *path, struct buf *pem)
{
    BIO *file = BIO_new_file(path, "r"), *kept = BIO_new(BIO_s_mem());
    char *kind, *header, *text = NULL;
    unsigned char *bytes;
    long length;
    while (file && PEM_read_bio(file, &kind, &header, &bytes, &length)) {
        EACH_OF (wanted, PEM_STRING_X509, PEM_STRING_X509_OLD, PEM_STRING_X509_TRUSTED)
            if (text_equal(kind, *wanted))
                PEM_write_bio(kept, kind, "", bytes, length);
        OPENSSL_free(kind);
        OPENSSL_free(header);
        OPENSSL_free(bytes);
    }
    length = BIO_get_mem_data(kept, &text);
    buf_add(pem, text, length);
    BIO_free(kept);
    BIO_free(file);
    return length;
}

void roots_add_files(const struct strv *extra, struct buf *pem)
{
    add_file(text_or(getenv(X509_get_default_cert_file_env()), X509_get_default_cert_file()), pem);
    EACH (path, extra->items, extra->count)
        if (!add_file(*path, pem))
            log_line("broker.extra-ca: %s has no certificate", *path);
}

void roots_add_hashed(uint32_t hash, struct buf *pem)
{
    AUTO_STRV struct strv folders = strv_pieces(
        text_or(getenv(X509_get_default_cert_dir_env()), X509_get_default_cert_dir()), ":");
    EACH (folder, folders.items, folders.count) {
        for (int number = 0;; number++) {
            AUTO_FREE char *path = mem_printf("%s/%08x.%d", *folder, hash, number);
            if (!add_file(path, pem))
                break;
        }
    }
}
