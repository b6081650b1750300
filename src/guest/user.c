#include "guest/user.h"

#include "base/file.h"
#include "link/protocol.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

bool user_find(const char *name, struct user *user)
{
    *user = (struct user){0};
    FILE *file = fopen("/etc/passwd", "re");
    if (!file)
        return false;
    const struct passwd *entry = fgetpwent(file);
    while (entry && strcmp(entry->pw_name, name) != 0)
        entry = fgetpwent(file);
    if (entry)
        *user = (struct user){mem_strdup(name), mem_strdup(entry->pw_dir),
                              mem_strdup(*entry->pw_shell ? entry->pw_shell : "/bin/sh"),
                              entry->pw_uid, entry->pw_gid};
    fclose(file);
    return entry;
}

void user_free(struct user *user)
{
    free(user->name);
    free(user->home);
    free(user->shell);
}

bool user_set_shell(const struct user *user, const char *shell, struct error *error)
{
    AUTO_BUF struct buf old = {0};
    AUTO_BUF struct buf new = {0};
    if (!file_read("/etc/passwd", 16 << 20, &old, error))
        return false;
    AUTO_STRV struct strv lines = strv_pieces(buf_text(&old), "\n");
    AUTO_FREE char *start = mem_printf("%s:", user->name);
    EACH (line, lines.items, lines.count) {
        if (strncmp(*line, start, strlen(start)) == 0)
            buf_printf(&new, "%.*s:%s\n", (int)(strrchr(*line, ':') - *line), *line, shell);
        else
            buf_printf(&new, "%s\n", *line);
    }
    return file_put("/etc/passwd", new.data, new.length, 0644, error);
}

static bool join_groups(const struct user *user)
{
    AUTO_FREE gid_t *groups = NULL;
    size_t count = 0;
    ARRAY_PUSH(groups, count) = user->gid;
    FILE *file = fopen("/etc/group", "re");
    for (const struct group *group; file && (group = fgetgrent(file));)
        for (char **member = group->gr_mem; *member; member++)
            if (strcmp(*member, user->name) == 0)
                ARRAY_PUSH(groups, count) = group->gr_gid;
    if (file)
        fclose(file);
    return setgroups(count, groups) == 0;
}

bool user_become(const struct user *user, struct error *error)
{
    if (!join_groups(user) || setgid(user->gid) < 0 || setuid(user->uid) < 0)
        return error_errno(error, "cannot become %s", user->name);
    clearenv();
    setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
    setenv("HOME", user->home, 1);
    setenv("USER", user->name, 1);
    setenv("LOGNAME", user->name, 1);
    setenv("SHELL", user->shell, 1);
    setenv("LANG", "C.UTF-8", 1);
    if (!file_exists(ZONES "/zone.tab") && file_exists(GUEST_HOST_ZONES "/zone.tab"))
        setenv("TZDIR", GUEST_HOST_ZONES, 1);
    AUTO_FREE char *runtime = mem_printf("/run/user/%u", user->uid);
    if (file_exists(runtime))
        setenv("XDG_RUNTIME_DIR", runtime, 1);
    return true;
}
