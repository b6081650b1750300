#include "access/ssh_config.h"

#include "base/file.h"
#include "base/text.h"
#include "link/protocol.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_LIMIT = 16 << 20 };

/* ssh takes the first value that it reads, so these hold over the user's own `Host *`. */
static const char *const settings[] = {
    "IdentitiesOnly yes",
    "IdentityAgent none",
    "PreferredAuthentications publickey",
    "PubkeyAuthentication yes",
    "GlobalKnownHostsFile /dev/null",
    "StrictHostKeyChecking yes",
    "UpdateHostKeys no",
    "CheckHostIP no",
    "Port 22",
    "CanonicalizeHostname no",
    "ForwardAgent no",
    "ForwardX11 no",
    "GSSAPIDelegateCredentials no",
    "PermitLocalCommand no",
    "ControlPath none",
};

char *ssh_config_path(const struct paths *paths, const char *name)
{
    return mem_printf("%s/ssh/%s", paths->data, name);
}

bool ssh_config_put(const struct paths *paths, const char *name, const char *text,
                    struct error *error)
{
    AUTO_FREE char *folder = ssh_config_path(paths, "");
    AUTO_FREE char *path = ssh_config_path(paths, name);
    return file_make_dirs(folder, 0700, error) && file_put(path, text, strlen(text), 0600, error);
}

/* A word for the shell that runs ProxyCommand, after ssh has expanded its % tokens. */
static void add_word(struct buf *out, const char *word)
{
    buf_add_text(out, " '");
    for (; *word; word++) {
        const char *form = *word == '\'' ? "'\\''" : *word == '%' ? "%%" : NULL;
        buf_add(out, text_or(form, word), form ? strlen(form) : 1);
    }
    buf_add_char(out, '\'');
}

/* An argument of ssh_config, in which `doubled` stand for themselves only when written twice. */
static void add_argument(struct buf *out, const char *text, const char *doubled)
{
    buf_add_text(out, " \"");
    for (; *text; text++) {
        if (strchr(doubled, *text))
            buf_add_char(out, *text);
        else if (*text == '"' || *text == '\\')
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
    buf_add_char(out, '"');
}

static void add_file(struct buf *out, const char *keyword, const struct paths *paths,
                     const char *name)
{
    AUTO_FREE char *path = ssh_config_path(paths, name);
    buf_printf(out, "\n    %s", keyword);
    add_argument(out, path, "%");
}

/* An editor started from the desktop has none of the shell's variables. */
static void add_proxy_command(struct buf *out, const struct paths *paths)
{
    const char *home = getenv("COPPICE_HOME");
    const char *const *names = home && *home ? LIST("COPPICE_HOME")
                                             : LIST("XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                                    "XDG_STATE_HOME", "XDG_CACHE_HOME");
    buf_add_text(out, "\n    ProxyCommand");
    for (bool first = true; *names; names++) {
        AUTO_FREE char *entry = getenv(*names) ? mem_printf("%s=%s", *names, getenv(*names)) : NULL;
        if (entry) {
            buf_add_text(out, first ? " env" : "");
            add_word(out, entry);
            first = false;
        }
    }
    add_word(out, paths->self);
    buf_add_text(out, " ssh-proxy -- '%n'");
}

char *ssh_config_write(const struct paths *paths, struct error *error)
{
    EACH_OF (path, paths->data, paths->self) {
        if (strchr(*path, '\n') || strstr(*path, "${")) {
            error_set(error, "Move it, or set COPPICE_HOME.", "ssh's settings cannot name %s",
                      *path);
            return NULL;
        }
    }
    AUTO_BUF struct buf text = {0};
    /* A name with a quote in it would get out of the quotes around %n. */
    buf_add_text(&text, "# Written by Coppice, for `ssh BRANCH" SSH_SUFFIX "`.\n"
                        "Host *" SSH_SUFFIX " \"!*'*\"\n"
                        "    User " GUEST_USER);
    add_proxy_command(&text, paths);
    add_file(&text, "IdentityFile", paths, SSH_IDENTITY);
    add_file(&text, "UserKnownHostsFile", paths, SSH_KNOWN_HOSTS);
    for (size_t i = 0; i < COUNT(settings); i++)
        buf_printf(&text, "\n    %s", settings[i]);
    /* Pasted into a longer file, the block must not take in the lines after it. */
    buf_add_text(&text, "\nHost *\n");
    return ssh_config_put(paths, "config", text.data, error) ? buf_take(&text) : NULL;
}

void ssh_config_refresh(const struct paths *paths)
{
    AUTO_FREE char *path = ssh_config_path(paths, "config");
    if (file_exists(path))
        free(ssh_config_write(paths, NULL));
}

char *ssh_config_include_line(const struct paths *paths)
{
    AUTO_FREE char *path = ssh_config_path(paths, "config");
    AUTO_BUF struct buf pattern = {0};
    /* OpenSSH expands % and ${ here since 9.9, and no escape also suits the older ones. */
    for (const char *c = path; *c; c++)
        buf_printf(&pattern, "%s%c", strchr("*?[\\", *c) ? "\\" : "", strchr("%$", *c) ? '?' : *c);
    struct buf line = {0};
    buf_add_text(&line, "Include");
    add_argument(&line, buf_text(&pattern), "");
    return buf_take(&line);
}

char *ssh_config_user_file(void)
{
    return mem_printf("%s/.ssh/config", paths_home());
}

/* Our Include line as anyone might spell it, or our block, pasted. */
bool ssh_config_is_included(const struct paths *paths)
{
    AUTO_FREE char *file = ssh_config_user_file();
    AUTO_FREE char *ours = ssh_config_path(paths, "config");
    AUTO_FREE char *exact = ssh_config_include_line(paths);
    const char *tail = text_starts(ours, paths_home()) ? ours + strlen(paths_home()) : ours;
    AUTO_BUF struct buf text = {0};
    AUTO_STRV struct strv lines = {0};
    file_read(file, FILE_LIMIT, &text, NULL);
    strv_split(&lines, buf_text(&text), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t");
        if (*line != '#' &&
            (text_equal(line, exact) || strstr(line, tail) || strstr(line, " ssh-proxy -- ")))
            return true;
    }
    return false;
}

static bool edit_user_file(const char *path, const char *line, bool wanted, struct error *error)
{
    AUTO_BUF struct buf old = {0};
    struct stat status = {.st_mode = 0600};
    if (stat(path, &status) == 0 && !file_read(path, FILE_LIMIT, &old, error))
        return false;
    if (access(path, W_OK) < 0 && errno != ENOENT)
        return error_errno(error, "cannot write %s", path);
    AUTO_BUF struct buf text = {0};
    if (wanted)
        buf_printf(&text, "%s\n", line);
    for (size_t at = 0, length; at < old.length; at += length) {
        const char *end = memchr(old.data + at, '\n', old.length - at);
        length = end ? (size_t)(end - old.data) + 1 - at : old.length - at;
        if (length - (end != NULL) != strlen(line) || !text_starts(old.data + at, line))
            buf_add(&text, old.data + at, length);
    }
    return text_equal(buf_text(&text), buf_text(&old)) ||
           file_replace(path, buf_text(&text), text.length, status.st_mode & 0777, error);
}

bool ssh_config_include(const struct paths *paths, bool wanted, struct error *error)
{
    AUTO_FREE char *ours = ssh_config_write(paths, error);
    AUTO_FREE char *folder = mem_printf("%s/.ssh", paths_home());
    AUTO_FREE char *file = ssh_config_user_file();
    AUTO_FREE char *target = realpath(file, NULL); /* a link into someone's dotfiles stays one */
    AUTO_FREE char *line = ssh_config_include_line(paths);
    if (!ours)
        return false;
    if ((!wanted || file_make_dirs(folder, 0700, error)) &&
        edit_user_file(text_or(target, file), line, wanted, error))
        return true;
    free(error->remedy);
    error->remedy =
        mem_printf("%s this line yourself: %s", wanted ? "At its top, add" : "Remove", line);
    return false;
}
