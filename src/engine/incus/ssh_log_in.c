/* Logging in with the user's keys. There is nobody to ask for a password or a passphrase. */
#include "engine/incus/ssh.h"

#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"

enum { KEY_LIMIT = 1 << 20 };

struct key_file {
    struct buf body; /* decoded; OpenSSH's format has the public key in it, in the clear */
    bool rsa, locked;
};

static bool holds(const struct buf *bytes, const void *part, size_t length)
{
    return memmem(buf_text(bytes), bytes->length, part, length);
}

static bool read_key(const char *path, struct key_file *key)
{
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf encoded = {0};
    AUTO_STRV struct strv lines = {0};
    if (!file_read(path, KEY_LIMIT, &text, NULL))
        return false;
    strv_split(&lines, buf_text(&text), "\r\n");
    EACH (line, lines.items, lines.count)
        if (!strpbrk(*line, "-: "))
            buf_add_text(&encoded, *line);
    base64_decode(buf_text(&encoded), encoded.length, &key->body);
    key->rsa = strstr(buf_text(&text), "RSA PRIVATE") || holds(&key->body, "ssh-rsa", 7);
    key->locked = strstr(buf_text(&text), "ENCRYPTED") || holds(&key->body, "bcrypt", 6);
    return true;
}

static bool is_listed(const struct ssh *ssh, const struct libssh2_agent_publickey *identity)
{
    AUTO_BUF struct buf encoded = {0};
    base64_encode(identity->blob, identity->blob_len, &encoded);
    bool listed = false;
    for (size_t i = 0; !listed && i < ssh->config.identities.count; i++) {
        const char *path = ssh->config.identities.items[i];
        AUTO_FREE char *public = mem_printf("%s%s", path, text_ends(path, ".pub") ? "" : ".pub");
        AUTO_BUF struct buf text = {0};
        struct key_file key = {0};
        listed = (file_read(public, KEY_LIMIT, &text, NULL) &&
                  holds(&text, buf_text(&encoded), encoded.length)) ||
                 (read_key(path, &key) && holds(&key.body, identity->blob, identity->blob_len));
        buf_free(&key.body);
    }
    return listed;
}

static void pass_over_rsa(const char *name, struct strv *tried)
{
    strv_printf(tried, "%s is an RSA key, which libssh2 %s cannot use", name, libssh2_version(0));
}

static bool try_agent(const struct ssh *ssh, const char *socket, struct strv *tried)
{
    LIBSSH2_AGENT *agent = libssh2_agent_init(ssh->session);
    libssh2_agent_set_identity_path(agent, socket);
    bool listed = libssh2_agent_connect(agent) == 0 && libssh2_agent_list_identities(agent) == 0;
    bool only_listed =
        ssh->config.identities_only && strcasecmp(ssh->config.identities_only, "yes") == 0;
    bool accepted = false;
    struct libssh2_agent_publickey *identity = NULL;
    while (listed && !accepted && libssh2_agent_get_identity(agent, &identity, identity) == 0) {
        if (only_listed && !is_listed(ssh, identity))
            continue;
        AUTO_FREE char *name = mem_printf("the agent's \"%s\"", identity->comment);
        if (!ssh->has_rsa && memmem(identity->blob, MIN(identity->blob_len, 16), "ssh-rsa", 7))
            pass_over_rsa(name, tried);
        else if (!(accepted = !libssh2_agent_userauth(agent, ssh->config.user, identity)))
            strv_printf(tried, "%s was not accepted", name);
    }
    libssh2_agent_free(agent);
    return accepted;
}

static bool try_file(const struct ssh *ssh, const char *path, struct strv *tried)
{
    const char *user = ssh->config.user;
    struct key_file key = {0};
    bool exists = read_key(path, &key);
    buf_free(&key.body);
    if (!exists)
        return false;
    if (key.rsa && !ssh->has_rsa)
        pass_over_rsa(path, tried);
    else if (key.locked)
        strv_printf(tried, "%s has a passphrase, and so must be in the agent", path);
    else if (libssh2_userauth_publickey_fromfile_ex(ssh->session, user, strlen(user), NULL, path,
                                                    "") == 0)
        return true;
    else
        strv_printf(tried, "%s was not accepted", path);
    return false;
}

static const char *choose_agent(const struct ssh *ssh, const char *last_agent)
{
    const char *named = ssh->config.agent;
    if (named && !text_equal(named, "SSH_AUTH_SOCK"))
        return text_equal(named, "none") ? NULL : *named == '$' ? getenv(named + 1) : named;
    return last_agent && file_exists(last_agent) ? last_agent : getenv("SSH_AUTH_SOCK");
}

bool ssh_log_in(struct ssh *ssh, const char *last_agent, struct error *error)
{
    AUTO_STRV struct strv tried = {0};
    const char *agent = choose_agent(ssh, last_agent);
    if (agent && try_agent(ssh, agent, &tried))
        return true;
    EACH (path, ssh->config.identities.items, ssh->config.identities.count)
        if (try_file(ssh, *path, &tried))
            return true;
    AUTO_FREE char *reasons = strv_join(&tried, "; ");
    ssh->refused = true;
    return error_set(error,
                     "Make a key with `ssh-keygen -t ed25519` and send it with `ssh-copy-id`, or "
                     "unlock one with `ssh-add`.",
                     "cannot log in to %s as %s: %s", ssh->config.host_name, ssh->config.user,
                     tried.count ? reasons : "there is no key");
}
