/* Checking a server's host key. */
#include "engine/incus/ssh.h"

#include "base/base64.h"
#include "base/codec.h"
#include "base/file.h"
#include "base/text.h"

enum { FILE_LIMIT = 64 << 20 };
enum { PLAIN = LIBSSH2_KNOWNHOST_TYPE_PLAIN | LIBSSH2_KNOWNHOST_KEYENC_RAW };

static const struct kind {
    int type, known;
    const char *methods;
} kinds[] = {
    {LIBSSH2_HOSTKEY_TYPE_ED25519, LIBSSH2_KNOWNHOST_KEY_ED25519, "ssh-ed25519"},
    {LIBSSH2_HOSTKEY_TYPE_ECDSA_256, LIBSSH2_KNOWNHOST_KEY_ECDSA_256, "ecdsa-sha2-nistp256"},
    {LIBSSH2_HOSTKEY_TYPE_ECDSA_384, LIBSSH2_KNOWNHOST_KEY_ECDSA_384, "ecdsa-sha2-nistp384"},
    {LIBSSH2_HOSTKEY_TYPE_ECDSA_521, LIBSSH2_KNOWNHOST_KEY_ECDSA_521, "ecdsa-sha2-nistp521"},
    {LIBSSH2_HOSTKEY_TYPE_RSA, LIBSSH2_KNOWNHOST_KEY_SSHRSA, "rsa-sha2-512,rsa-sha2-256"},
};

struct known_hosts {
    LIBSSH2_KNOWNHOSTS *hosts;
    char *name; /* as the files spell it */
    struct buf revoked;
};

static void known_hosts_free(struct known_hosts *known)
{
    free(known->name);
    buf_free(&known->revoked);
}

static const char *last_problem(const struct ssh *ssh)
{
    char *message = NULL;
    libssh2_session_last_error(ssh->session, &message, NULL, 0);
    return text_or(message, "no reason was given");
}

/* By the line, because libssh2 gives up on a file at the first line that it does not know. */
static void read_known_hosts(const struct ssh *ssh, struct known_hosts *known)
{
    for (size_t i = 0; i < ssh->config.known_hosts.count; i++) {
        AUTO_BUF struct buf text = {0};
        AUTO_STRV struct strv lines = {0};
        file_read(ssh->config.known_hosts.items[i], FILE_LIMIT, &text, NULL);
        strv_split(&lines, buf_text(&text), "\r\n");
        for (size_t k = 0; k < lines.count; k++) {
            const char *line = lines.items[k] + strspn(lines.items[k], " \t");
            if (text_starts(line, "@revoked"))
                buf_printf(&known->revoked, "%s\n", line);
            else if (*line != '@')
                libssh2_knownhost_readline(known->hosts, line, strlen(line),
                                           LIBSSH2_KNOWNHOST_FILE_OPENSSH);
        }
    }
}

static int look_up(const struct known_hosts *known, const struct kind *kind, const char *key,
                   size_t length)
{
    return libssh2_knownhost_checkp(known->hosts, known->name, -1, key, length, PLAIN | kind->known,
                                    NULL);
}

/* Asks only for the kinds of key that are on file, or the server might choose another. */
static bool choose_methods(const struct ssh *ssh, const struct known_hosts *known,
                           struct error *error)
{
    AUTO_STRV struct strv methods = {0};
    bool only_rsa = false;
    EACH (kind, kinds, COUNT(kinds)) {
        if (look_up(known, kind, "?", 1) != LIBSSH2_KNOWNHOST_CHECK_MISMATCH)
            continue;
        only_rsa = kind->type == LIBSSH2_HOSTKEY_TYPE_RSA && !ssh->has_rsa;
        if (!only_rsa)
            strv_add(&methods, kind->methods);
    }
    AUTO_FREE char *list = strv_join(&methods, ",");
    if (methods.count)
        return libssh2_session_method_pref(ssh->session, LIBSSH2_METHOD_HOSTKEY, list) == 0 ||
               error_set(error, NULL, "libssh2 cannot check a key of the type %s", list);
    if (only_rsa)
        return error_set(error, "Add its Ed25519 key to known_hosts, or install libssh2 1.11.",
                         "%s is known only by an RSA key, which libssh2 %s cannot check",
                         known->name, libssh2_version(0));
    return error_set(error,
                     "Log in once with ssh, and check the fingerprint that it shows. Host "
                     "certificates are not supported.",
                     "%s has no key in %s", known->name, ssh->config.known_hosts.items[0]);
}

static bool check_key(const struct ssh *ssh, const struct known_hosts *known, struct error *error)
{
    size_t length = 0;
    int type = 0;
    const char *key = libssh2_session_hostkey(ssh->session, &length, &type);
    AUTO_BUF struct buf text = {0};
    base64_encode(key, key ? length : 0, &text);
    if (key && strstr(buf_text(&known->revoked), buf_text(&text)))
        return error_set(error, NULL, "the host key of %s is revoked", known->name);
    for (size_t i = 0; key && i < COUNT(kinds); i++)
        if (kinds[i].type == type &&
            look_up(known, &kinds[i], key, length) == LIBSSH2_KNOWNHOST_CHECK_MATCH)
            return true;
    return error_set(error,
                     "Someone may be in between. If the server has a new key, remove the old one "
                     "with `ssh-keygen -R`, and log in once with ssh.",
                     "the host key of %s is not the one in known_hosts", known->name);
}

bool ssh_handshake(struct ssh *ssh, int fd, struct error *error)
{
    const struct ssh_config *config = &ssh->config;
    AUTO_STRUCT(known_hosts) known = {libssh2_knownhost_init(ssh->session),
                                      config->key_alias ? mem_strdup(config->key_alias)
                                      : config->port == 22
                                          ? mem_strdup(config->host_name)
                                          : mem_printf("[%s]:%d", config->host_name, config->port)};
    read_known_hosts(ssh, &known);
    ssh->refused = !choose_methods(ssh, &known, error);
    if (ssh->refused)
        return false;
    int status = libssh2_session_handshake(ssh->session, fd);
    if (status)
        return error_set(error,
                         status == LIBSSH2_ERROR_KEX_FAILURE
                             ? "Its host key may have changed type. `ssh -v` to it tells more."
                             : NULL,
                         "no SSH with %s: %s", known.name, last_problem(ssh));
    ssh->refused = !check_key(ssh, &known, error);
    return !ssh->refused;
}
