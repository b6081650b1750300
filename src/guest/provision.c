#include "guest/provision.h"

#include "base/file.h"
#include "guest/trust.h"
#include "guest/user.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLES GUEST_RUN "/environment"
#define EXPORTS GUEST_RUN "/environment.sh"
#define SUDO_SETTINGS "/etc/sudoers.d/coppice-trust"
#define APT_FOLDER "/etc/apt/apt.conf.d"
#define APT_SETTINGS APT_FOLDER "/99zz-coppice"

enum { FILE_LIMIT = 1 << 24 };

void provision_bytes(const char *path, const char *bytes, size_t length)
{
    AUTO_BUF struct buf old = {0};
    if (file_read(path, FILE_LIMIT, &old, NULL) && old.length == length &&
        memcmp(buf_text(&old), bytes, length) == 0)
        return;
    AUTO_FREE char *draft = mem_printf("%s.coppice-new", path);
    unlink(draft);
    AUTO_FD int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    bool written = fd >= 0 && file_write_fd(fd, bytes, length);
    /* Renaming over a file makes ext4 write the new one out first. */
    if (written)
        unlink(path);
    if (!written || rename(draft, path) < 0)
        unlink(draft);
}

void provision_file(const char *path, const char *text)
{
    provision_bytes(path, text, strlen(text));
}

void provision_default(const char *path, const char *text)
{
    AUTO_FREE char *folder = mem_strndup(path, basename(path) - path);
    if (!file_exists(path) && file_make_dirs(folder, 0755, NULL))
        provision_file(path, text);
}

void provision_mode(const char *path, mode_t mode)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & ALLPERMS) != mode)
        chmod(path, mode);
}

void provision_hosts(const char *mark, const char *lines)
{
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf hosts = {0};
    AUTO_STRV struct strv kept = {0};
    if (!file_read("/etc/hosts", FILE_LIMIT, &old, NULL) || !old.length)
        buf_add_text(&old, "127.0.0.1 localhost\n::1 localhost\n");
    strv_split(&kept, buf_text(&old), "\n");
    EACH (line, kept.items, kept.count)
        if (!strstr(*line, mark))
            buf_printf(&hosts, "%s\n", *line);
    buf_add_text(&hosts, lines);
    provision_file("/etc/hosts", buf_text(&hosts));
}

void provision_add_export(struct buf *script, const char *entry)
{
    buf_add_text(script, "export '");
    for (const char *c = entry; *c; c++)
        buf_add(script, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    buf_add_text(script, "'\n");
}

/* `script` has more for login shells to run. */
static void write_variables(const struct strv *entries, struct buf *script)
{
    EACH (entry, entries->items, entries->count)
        provision_add_export(script, *entry);
    AUTO_FREE char *lines = strv_join(entries, "\n");
    provision_file(VARIABLES, lines);
    provision_file(EXPORTS, buf_text(script));
    /* For SSH sessions, and last, so that it wins over a template's stand-in values. */
    provision_file("/etc/profile.d/zz-coppice-network.sh",
                   "[ ! -r " EXPORTS " ] || . " EXPORTS "\n");
}

static void apply_trust(const struct frame *egress, struct strv *entries, struct buf *script)
{
    const char *certificate = frame_field(egress, "ca", NULL);
    const char *hash = frame_field(egress, "ca-hash", NULL);
    if (!certificate || !hash)
        return;
    const char *bundle = trust_install(certificate, hash);
    trust_add_exports(certificate, script);
    /* Without these, `sudo npm` and `sudo pip` would be back at their own lists. */
    AUTO_BUF struct buf sudoers = {0};
    buf_add_text(&sudoers, "Defaults env_keep += \"JAVA_TOOL_OPTIONS");
    for (const char *name = NULL; (name = frame_field(egress, "bundle-env", name));) {
        strv_printf(entries, "%s=%s", name, bundle);
        buf_printf(&sudoers, " %s", name);
    }
    buf_add_text(&sudoers, "\"\n");
    provision_file(SUDO_SETTINGS, sudoers.data);
    provision_mode(SUDO_SETTINGS, 0440);
}

static void apply_defaults(const struct frame *egress, struct buf *script)
{
    for (const char *entry = NULL; (entry = frame_field(egress, "default-env", entry));) {
        buf_printf(script, "[ \"${%.*s+set}\" ] || ", (int)strcspn(entry, "="), entry);
        provision_add_export(script, entry);
    }
    for (const char *entry = NULL; (entry = frame_field(egress, "default-file", entry));) {
        const char *equals = strchrnul(entry, '=');
        AUTO_FREE char *path = mem_strndup(entry, equals - entry);
        provision_default(path, equals + (*equals != '\0'));
    }
}

/* A file without a placeholder is somebody's own, and stays. */
static void write_login_file(const char *path, const char *text, bool create)
{
    struct stat status;
    AUTO_BUF struct buf old = {0};
    AUTO_FREE char *folder = mem_strndup(path, basename(path) - path);
    bool may_write = lstat(path, &status) == 0
                         ? S_ISREG(status.st_mode) && file_read(path, FILE_LIMIT, &old, NULL) &&
                               strstr(buf_text(&old), GUEST_PLACEHOLDER)
                         : create && file_make_dirs(folder, 0755, NULL);
    if (may_write)
        provision_file(path, text);
}

static void apply_login_files(const struct frame *egress, const char *field, bool create)
{
    for (const char *entry = NULL; (entry = frame_field(egress, field, entry));) {
        const char *equals = strchrnul(entry, '=');
        struct user user = {0};
        bool at_home = *entry == '~';
        if (at_home && !user_find(GUEST_USER, &user))
            continue;
        AUTO_FREE char *path = mem_printf("%s%.*s", at_home ? user.home : "",
                                          (int)(equals - entry - at_home), entry + at_home);
        setfsgid(user.gid);
        setfsuid(user.uid);
        write_login_file(path, equals + (*equals != '\0'), create);
        setfsuid(geteuid());
        setfsgid(getegid());
        user_free(&user);
    }
}

static bool apt_names_proxy(void)
{
    AUTO_STRV struct strv names = {0};
    AUTO_BUF struct buf text = {0};
    file_list(APT_FOLDER, &names);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf(APT_FOLDER "/%s", *name);
        file_read(path, FILE_LIMIT, &text, NULL);
    }
    return strcasestr(buf_text(&text), "::Proxy \"http");
}

void provision_apply(const struct frame *egress)
{
    AUTO_STRV struct strv entries = {0};
    AUTO_BUF struct buf script = {0};
    apply_trust(egress, &entries, &script);
    apply_defaults(egress, &script);
    apply_login_files(egress, "login-file", true);
    apply_login_files(egress, "login-update", false);
    for (const char *entry = NULL; (entry = frame_field(egress, "env", entry));)
        strv_add(&entries, entry);
    write_variables(&entries, &script);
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
    /* An OCI image's ENV, each entry ended by a NUL. The branch's own variables win. */
    file_read("/etc/coppice/image.env", FILE_LIMIT, &text, NULL);
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        putenv(mem_strdup(text.data + at));
    buf_truncate(&text, 0);
    file_read(VARIABLES, FILE_LIMIT, &text, NULL);
    strv_split(&entries, buf_text(&text), "\n");
    EACH (entry, entries.items, entries.count)
        putenv(mem_strdup(*entry));
}
