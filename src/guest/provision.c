#include "guest/provision.h"

#include "base/file.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define VARIABLES GUEST_RUN "/environment"
#define EXPORTS GUEST_RUN "/environment.sh"
#define APT_FOLDER "/etc/apt/apt.conf.d"
#define APT_SETTINGS APT_FOLDER "/99zz-coppice"

enum { FILE_LIMIT = 1 << 24 };

static const struct store {
    const char *bundle, *folder;
} stores[] = {
    {"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/pki/ca-trust/source/anchors"},
    {"/etc/ssl/certs/ca-certificates.crt", "/usr/local/share/ca-certificates"},
};

void provision_file(const char *path, const char *text)
{
    AUTO_BUF struct buf old = {0};
    if (file_read(path, FILE_LIMIT, &old, NULL) && strcmp(buf_text(&old), text) == 0)
        return;
    AUTO_FREE char *draft = mem_printf("%s.coppice-new", path);
    unlink(draft);
    AUTO_FD int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    bool written = fd >= 0 && file_write_fd(fd, text, strlen(text));
    /* Renaming over a file makes ext4 write the new one out first. */
    if (written)
        unlink(path);
    if (!written || rename(draft, path) < 0)
        unlink(draft);
}

void provision_hosts(const char *mark, const char *lines)
{
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf hosts = {0};
    AUTO_STRV struct strv kept = {0};
    if (!file_read("/etc/hosts", FILE_LIMIT, &old, NULL) || !old.length)
        buf_add_text(&old, "127.0.0.1 localhost\n::1 localhost\n");
    strv_split(&kept, buf_text(&old), "\n");
    for (size_t i = 0; i < kept.count; i++)
        if (!strstr(kept.items[i], mark))
            buf_printf(&hosts, "%s\n", kept.items[i]);
    buf_add_text(&hosts, lines);
    provision_file("/etc/hosts", buf_text(&hosts));
}

/* Does what the system's own tool would, without the second that it takes. Returns the bundle. */
static const char *trust(const char *certificate, const char *hash)
{
    const struct store *store = &stores[!file_exists(stores[0].bundle)];
    AUTO_FREE char *anchor = mem_printf("%s/coppice.crt", store->folder);
    file_make_dirs(store->folder, 0755, NULL);
    provision_file(anchor, certificate);
    AUTO_BUF struct buf bundle = {0};
    if (file_read(store->bundle, FILE_LIMIT, &bundle, NULL) &&
        !strstr(buf_text(&bundle), certificate)) {
        buf_add_text(&bundle, certificate);
        provision_file(store->bundle, bundle.data);
        AUTO_FREE char *by_hash = mem_printf("/etc/ssl/certs/%s.0", hash);
        if (symlink(anchor, by_hash) < 0)
            return store->bundle; /* the bundle will do for most */
    }
    return store->bundle;
}

static void write_variables(const struct strv *entries)
{
    AUTO_BUF struct buf exports = {0};
    for (size_t i = 0; i < entries->count; i++) {
        buf_add_text(&exports, "export '");
        for (const char *c = entries->items[i]; *c; c++)
            buf_add(&exports, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
        buf_add_text(&exports, "'\n");
    }
    AUTO_FREE char *lines = strv_join(entries, "\n");
    provision_file(VARIABLES, lines);
    provision_file(EXPORTS, buf_text(&exports));
    /* For SSH sessions, and last, so that it wins over a template's stand-in values. */
    provision_file("/etc/profile.d/zz-coppice-network.sh",
                   "[ ! -r " EXPORTS " ] || . " EXPORTS "\n");
}

static bool apt_names_proxy(void)
{
    AUTO_STRV struct strv names = {0};
    AUTO_BUF struct buf text = {0};
    file_list(APT_FOLDER, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = mem_printf(APT_FOLDER "/%s", names.items[i]);
        file_read(path, FILE_LIMIT, &text, NULL);
    }
    return strcasestr(buf_text(&text), "::Proxy \"http");
}

void provision_apply(const struct frame *egress)
{
    AUTO_STRV struct strv entries = {0};
    const char *certificate = frame_field(egress, "ca", NULL);
    const char *hash = frame_field(egress, "ca-hash", NULL);
    const char *bundle = certificate && hash ? trust(certificate, hash) : NULL;
    for (const char *name = NULL; bundle && (name = frame_field(egress, "bundle-env", name));)
        strv_printf(&entries, "%s=%s", name, bundle);
    for (const char *entry = NULL; (entry = frame_field(egress, "env", entry));)
        strv_add(&entries, entry);
    write_variables(&entries);
    /* The company proxy that a template may name is the broker's to use. */
    if (frame_field(egress, "everything", NULL) && apt_names_proxy())
        provision_file(APT_SETTINGS,
                       "Acquire::http::Proxy \"DIRECT\";\nAcquire::https::Proxy \"DIRECT\";\n");
}

void provision_reset(void)
{
    unlink(APT_SETTINGS);
}

void provision_export(void)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRV struct strv entries = {0};
    file_read(VARIABLES, FILE_LIMIT, &text, NULL);
    strv_split(&entries, buf_text(&text), "\n");
    for (size_t i = 0; i < entries.count; i++)
        putenv(mem_strdup(entries.items[i]));
}
