#include "access/ssh_keys.h"

#include "access/ssh_config.h"
#include "access/ssh_key.h"
#include "base/file.h"
#include "base/record.h"

#include <sys/random.h>

#define USER_KEY_NAME "user" /* which is no branch's id */

enum { FORMAT = 1, SECRET_BYTES = 32 };

/* Nothing but our own files depends on it, so a lost one is simply made again. */
static char *load_secret(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *folder = ssh_config_path(paths, "");
    AUTO_FREE char *path = ssh_config_path(paths, "secret.json");
    json_auto_t *record =
        file_make_dirs(folder, 0700, error) ? record_load_or_reset(path, FORMAT, error) : NULL;
    if (!record || strlen(record_text_or(record, "secret", "")) == 2 * (size_t)SECRET_BYTES)
        return mem_strdup(record_text(record, "secret"));
    unsigned char bytes[SECRET_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        error_errno(error, "cannot make a key");
        return NULL;
    }
    AUTO_BUF struct buf secret = {0};
    for (size_t i = 0; i < sizeof bytes; i++)
        buf_printf(&secret, "%02x", bytes[i]);
    json_object_set_new(record, "secret", json_string(secret.data));
    return record_put(path, FORMAT, record, error) ? buf_take(&secret) : NULL;
}

static bool add_key(const char *secret, const char *name,
                    void (*add)(const struct ssh_key *key, struct buf *out), struct buf *out,
                    struct error *error)
{
    struct ssh_key key;
    if (!ssh_key_derive(secret, name, &key))
        return error_set(error, NULL, "this system's OpenSSL cannot make Ed25519 keys");
    add(&key, out);
    return true;
}

static bool write_files(const struct core *core, const char *secret, struct error *error)
{
    AUTO_BUF struct buf identity = {0};
    AUTO_BUF struct buf hosts = {0};
    bool ok = add_key(secret, USER_KEY_NAME, ssh_key_add_private, &identity, error);
    for (size_t i = 0; ok && i < core->branch_count; i++) {
        const struct branch *branch = core->branches[i];
        if (branch->internal)
            continue;
        buf_printf(&hosts, "%s" SSH_SUFFIX " ", branch->name);
        ok = add_key(secret, branch->id, ssh_key_add_public, &hosts, error);
        buf_add_char(&hosts, '\n');
    }
    return ok && ssh_config_put(core->paths, SSH_IDENTITY, buf_text(&identity), error) &&
           ssh_config_put(core->paths, SSH_KNOWN_HOSTS, buf_text(&hosts), error);
}

bool ssh_keys_write(const struct core *core, struct error *error)
{
    AUTO_FREE char *secret = load_secret(core->paths, error);
    return secret && write_files(core, secret, error);
}

bool ssh_keys_for(const struct branch *branch, struct strv *env, struct error *error)
{
    AUTO_FREE char *secret = load_secret(branch->core->paths, error);
    AUTO_BUF struct buf host = {0};
    AUTO_BUF struct buf user = {0};
    if (!secret || !write_files(branch->core, secret, error) ||
        !add_key(secret, branch->id, ssh_key_add_private, &host, error) ||
        !add_key(secret, USER_KEY_NAME, ssh_key_add_public, &user, error))
        return false;
    strv_printf(env, "COPPICE_HOST_KEY=%s", buf_text(&host));
    strv_printf(env, "COPPICE_USER_KEY=%s", buf_text(&user));
    return true;
}
