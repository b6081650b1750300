#include "engine/local/common/idmap.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/apparmor.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    FORMAT = 1,
    LEAST_IDS = 65536,
    MOST_IDS = 1000000,
    /* Root needs no grant. Neither shadow, systemd nor Incus hands out ids from here. */
    ROOT_FIRST_ID = 0x70000000,
};

static const char namespaces_remedy[] =
    "Switch user namespaces on: as root, `sysctl user.max_user_namespaces=16384`, and where it "
    "exists `sysctl kernel.unprivileged_userns_clone=1`.";

bool idmap_pick(const char *text, const char *user, uint32_t uid, uint32_t own_id,
                struct id_range *range)
{
    AUTO_FREE char *number = mem_printf("%u", uid);
    AUTO_STRV struct strv lines = strv_pieces(text, "\r\n");
    EACH (line, lines.items, lines.count) {
        AUTO_STRV struct strv fields = strv_pieces(*line, ": \t");
        long first, count;
        if (fields.count != 3 ||
            (!text_equal(fields.items[0], user) && !text_equal(fields.items[0], number)) ||
            !text_parse_int(fields.items[1], 1, UINT32_MAX, &first) ||
            !text_parse_int(fields.items[2], LEAST_IDS, UINT32_MAX - first, &count) ||
            (own_id >= first && own_id < first + count))
            continue;
        if (!range->count)
            *range = (struct id_range){first, MIN(count, MOST_IDS)};
        if (range->first >= first && (long)range->first + range->count <= first + count)
            return true;
    }
    return false;
}

static bool is_host_root(void)
{
    AUTO_BUF struct buf map = {0};
    return geteuid() == 0 && file_read("/proc/self/uid_map", 65536, &map, NULL) &&
           strstr(buf_text(&map), " 4294967295");
}

static bool find_range(const char *path, uint32_t own_id, struct id_range *range,
                       struct error *error)
{
    if (is_host_root()) {
        *range = range->count ? *range : (struct id_range){ROOT_FIRST_ID, MOST_IDS};
        return true;
    }
    const struct passwd *entry = getpwuid(geteuid());
    const char *user = entry ? entry->pw_name : "USER";
    AUTO_BUF struct buf text = {0};
    file_read(path, 64 << 20, &text, NULL);
    if (idmap_pick(buf_text(&text), user, geteuid(), own_id, range))
        return true;
    uint32_t first = range->count ? range->first : 1000000000;
    uint32_t last = first + (range->count ? range->count : MOST_IDS) - 1;
    AUTO_FREE char *remedy =
        mem_printf("Run: sudo usermod --add-subuids %u-%u --add-subgids %u-%u %s", first, last,
                   first, last, user);
    if (range->count)
        return error_set(error, remedy,
                         "%s no longer gives %s the subordinate ids that own your branches' files",
                         path, user);
    return error_set(error, remedy, "%s gives %s no range of %d subordinate ids", path, user,
                     LEAST_IDS);
}

bool idmap_load(const char *store, struct idmap *map, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/ids.json", store);
    json_auto_t *saved = file_exists(path) ? record_load(path, FORMAT, error) : json_object();
    if (!saved)
        return false;
    uint32_t count = record_int(saved, "count");
    *map = (struct idmap){{record_int(saved, "uid"), count}, {record_int(saved, "gid"), count}};
    if (!find_range("/etc/subuid", geteuid(), &map->uids, error) ||
        !find_range("/etc/subgid", getegid(), &map->gids, error))
        return false;
    if (count)
        return true;
    map->uids.count = map->gids.count = MIN(map->uids.count, map->gids.count);
    json_auto_t *chosen =
        json_pack("{sI sI sI}", "uid", (json_int_t)map->uids.first, "gid",
                  (json_int_t)map->gids.first, "count", (json_int_t)map->uids.count);
    return record_save(path, FORMAT, chosen, error);
}

/* Only a process that is still outside a new namespace may give it several ids. */
static pid_t start_mapper(const char *kind, const char *map, const int gate[2])
{
    pid_t target = getpid();
    pid_t pid = fork();
    if (pid)
        return pid;
    close(gate[1]);
    char go;
    if (read(gate[0], &go, 1) != 1)
        _exit(1);
    if (geteuid() == 0) {
        AUTO_FREE char *path = mem_printf("/proc/%d/%s_map", target, kind);
        _exit(!file_poke(path, map, NULL));
    }
    struct strv argv = {0};
    strv_printf(&argv, "new%smap", kind);
    strv_printf(&argv, "%d", target);
    strv_split(&argv, map, " \n");
    execvp(argv.items[0], argv.items);
    _exit(127);
}

static bool enter(const char *uid_map, const char *gid_map, struct error *error)
{
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    pid_t mappers[] = {start_mapper("uid", uid_map, gate), start_mapper("gid", gid_map, gate)};
    int refusal = unshare(CLONE_NEWUSER) == 0 && write(gate[1], "ug", 2) == 2 ? 0 : errno;
    close(gate[0]);
    close(gate[1]);
    int worst = 0;
    EACH (mapper, mappers, COUNT(mappers)) {
        int status = 0;
        bool ended = *mapper > 0 && waitpid(*mapper, &status, 0) > 0 && WIFEXITED(status);
        worst = MAX(worst, ended ? WEXITSTATUS(status) : 1);
    }
    if (refusal)
        return error_set(error, namespaces_remedy, "user namespaces are switched off here (%s)",
                         refusal == ENOSPC ? "their limit is 0, or reached" : strerror(refusal));
    if (worst == 127)
        return error_set(error, "Install the package uidmap (shadow-utils or shadow elsewhere).",
                         "newuidmap and newgidmap are not installed");
    if (worst)
        return error_set(error, "Check /etc/subuid and /etc/subgid, and that newuidmap is setuid.",
                         "the subordinate ids could not be mapped");
    if (setgroups(0, NULL) < 0 || setresgid(0, 0, 0) < 0 || setresuid(0, 0, 0) < 0)
        return error_set(error, namespaces_remedy, "user namespaces are restricted here (%s)",
                         strerror(errno));
    return true;
}

bool idmap_enter_outer(const struct idmap *map, struct error *error)
{
    AUTO_FREE char *uids =
        mem_printf("0 %u 1\n1 %u %u\n", geteuid(), map->uids.first, map->uids.count);
    AUTO_FREE char *gids =
        mem_printf("0 %u 1\n1 %u %u\n", getegid(), map->gids.first, map->gids.count);
    if (enter(uids, gids, error))
        return true;
    apparmor_admit(error); /* the true cause, if that is it */
    return false;
}

bool idmap_enter_guest(const struct idmap *map, struct error *error)
{
    AUTO_FREE char *ids = mem_printf("0 %d %u\n", IDMAP_GUEST_ROOT, map->uids.count);
    return enter(ids, ids, error);
}
