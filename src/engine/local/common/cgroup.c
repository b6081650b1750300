#include "engine/local/common/cgroup.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define MOUNT "/sys/fs/cgroup"

enum { CPU_PERIOD_US = 100000, REMOVE_WAIT_MS = 60000, FREEZE_WAIT_MS = 10000 };

static const char *const controllers[CGROUP_KINDS] = {"", "memory", "cpu", "pids"};

static bool poke(const char *folder, const char *name, const char *text, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    return file_poke(path, text, error);
}

static bool peek(const char *folder, const char *name, struct buf *text)
{
    AUTO_FREE char *path = folder ? mem_printf("%s/%s", folder, name) : NULL;
    return path && file_read(path, 16 << 20, text, NULL);
}

static bool is_writable(const char *folder)
{
    AUTO_FREE char *procs = mem_printf("%s/cgroup.procs", folder);
    return access(folder, W_OK) == 0 && access(procs, W_OK) == 0;
}

/* Our own cgroup in a controller's hierarchy, if we may create cgroups in it. */
static char *own_folder(const char *mount, const char *controller)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRV struct strv lines = {0};
    peek("/proc/self", "cgroup", &text);
    strv_split(&lines, buf_text(&text), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *path = lines.items[i];
        strsep(&path, ":");
        const char *list = strsep(&path, ":");
        AUTO_STRV struct strv names = strv_pieces(text_or(list, ""), ",");
        if (!path || !(*controller ? strv_contains(&names, controller) : !names.count))
            continue;
        AUTO_FREE char *folder = mem_printf("%s%s", mount, text_equal(path, "/") ? "" : path);
        return is_writable(folder) ? mem_strdup(folder) : NULL;
    }
    return NULL;
}

static bool enter_leaf(const char *parent, const char *name)
{
    AUTO_FREE char *leaf = mem_printf("%s/%s", parent, name);
    return (mkdir(leaf, 0755) == 0 || errno == EEXIST) && poke(leaf, "cgroup.procs", "0", NULL);
}

/* On cgroup v2 only a cgroup without processes of its own can hand controllers down. */
static void find_empty_parent(char *folder)
{
    const char *name = basename(folder);
    if (text_starts(name, "coppice-") && text_ends(name, ".scope")) {
        enter_leaf(folder, "server");
        return;
    }
    if (file_exists("/run/systemd/system") || text_equal(folder, MOUNT))
        return;
    char *slash = strrchr(folder, '/');
    *slash = '\0';
    if (!is_writable(folder))
        *slash = '/';
}

void cgroups_find_base(struct cgroups *base)
{
    *base = (struct cgroups){.hybrid = !file_exists(MOUNT "/cgroup.controllers")};
    char *unified = own_folder(base->hybrid ? MOUNT "/unified" : MOUNT, "");
    base->folders[CGROUP_UNIFIED] = unified;
    if (unified && !base->hybrid)
        find_empty_parent(unified);
    for (int kind = CGROUP_MEMORY; unified && kind < CGROUP_KINDS; kind++) {
        AUTO_FREE char *mount = mem_printf(MOUNT "/%s", controllers[kind]);
        AUTO_FREE char *request = mem_printf("+%s", controllers[kind]);
        if (base->hybrid)
            base->folders[kind] = own_folder(mount, controllers[kind]);
        else if (poke(unified, "cgroup.subtree_control", "+memory", NULL) &&
                 poke(unified, "cgroup.subtree_control", request, NULL))
            base->folders[kind] = mem_strdup(unified);
    }
}

bool cgroups_admit(const struct cgroups *base, const struct limits *limits, struct error *error)
{
    if (!base->folders[CGROUP_UNIFIED])
        return error_set(
            error,
            "Log in so that `systemctl --user` works (the packages libpam-systemd and "
            "dbus-user-session; not through su), or have root give you a cgroup and start Coppice "
            "in it. Then run `coppice server stop`.",
            "no cgroup is delegated to you, and a branch needs one to run systemd");
    const bool wanted[CGROUP_KINDS] = {false, limits->memory, limits->millicpus, limits->processes};
    for (int kind = CGROUP_MEMORY; kind < CGROUP_KINDS; kind++)
        if (wanted[kind] && !base->folders[kind])
            return error_set(
                error,
                base->hybrid ? "Leave the limit out, or boot this machine with cgroup v2."
                             : "Leave the limit out, or add `Delegate=cpu memory pids` with `sudo "
                               "systemctl edit user@.service` and log in again.",
                "the %s limit cannot be enforced: that cgroup controller is not delegated to you",
                controllers[kind]);
    return true;
}

void cgroups_child(const struct cgroups *base, const char *id, struct cgroups *child)
{
    *child = (struct cgroups){.hybrid = base->hybrid};
    for (int kind = 0; kind < CGROUP_KINDS; kind++)
        if (base->folders[kind])
            child->folders[kind] = mem_printf("%s/coppice-%s", base->folders[kind], id);
}

void cgroups_free(struct cgroups *cgroups)
{
    for (int kind = 0; kind < CGROUP_KINDS; kind++)
        mem_replace(&cgroups->folders[kind], NULL);
}

json_t *cgroups_pack(const struct cgroups *cgroups)
{
    char *const *folders = cgroups->folders;
    return json_pack("{sb s[s?s?s?s?]}", "hybrid", cgroups->hybrid, "folders", folders[0],
                     folders[1], folders[2], folders[3]);
}

void cgroups_unpack(const json_t *packed, struct cgroups *cgroups)
{
    cgroups->hybrid = record_bool(packed, "hybrid");
    for (int kind = 0; kind < CGROUP_KINDS; kind++)
        cgroups->folders[kind] =
            record_unpack_bytes(json_array_get(json_object_get(packed, "folders"), kind));
}

static uint64_t default_memory(void)
{
    struct sysinfo system = {0};
    sysinfo(&system);
    return (uint64_t)system.totalram * system.mem_unit / 4 * 3;
}

static bool limit_memory(const char *folder, bool hybrid, uint64_t bytes, struct error *error)
{
    AUTO_FREE char *text = mem_printf("%" PRIu64, bytes ? bytes : default_memory());
    if (!poke(folder, hybrid ? "memory.limit_in_bytes" : "memory.max", text, error))
        return false;
    if (bytes) /* swap would stretch the limit; a kernel without it lacks these files */
        poke(folder, hybrid ? "memory.memsw.limit_in_bytes" : "memory.swap.max",
             hybrid ? text : "0", NULL);
    return true;
}

static bool set_limit(const struct cgroups *cgroups, int kind, const struct limits *limits,
                      struct error *error)
{
    const char *folder = cgroups->folders[kind];
    AUTO_FREE char *quota = mem_printf("%ld", (long)limits->millicpus * (CPU_PERIOD_US / 1000));
    AUTO_FREE char *processes =
        mem_printf("%d", limits->processes ? limits->processes : LIMITS_USUAL_PROCESSES);
    if (kind == CGROUP_MEMORY)
        return limit_memory(folder, cgroups->hybrid, limits->memory, error);
    if (kind == CGROUP_CPU && limits->millicpus)
        return poke(folder, cgroups->hybrid ? "cpu.cfs_quota_us" : "cpu.max", quota, error);
    return kind != CGROUP_PIDS || poke(folder, "pids.max", processes, error);
}

bool cgroups_enter(const struct cgroups *cgroups, const struct limits *limits, struct error *error)
{
    for (int kind = 0; kind < CGROUP_KINDS; kind++) {
        const char *folder = cgroups->folders[kind];
        if (!folder)
            continue;
        if (mkdir(folder, 0755) < 0 && errno != EEXIST)
            return error_errno(error, "cannot create the cgroup %s", folder);
        bool separate = kind == CGROUP_UNIFIED || cgroups->hybrid;
        if (!set_limit(cgroups, kind, limits, error) ||
            (separate && !poke(folder, "cgroup.procs", "0", error)))
            return false;
    }
    if (!cgroups->hybrid) /* bounds the work of removing what a guest creates */
        poke(cgroups->folders[CGROUP_UNIFIED], "cgroup.max.descendants", "10000", NULL);
    return poke(cgroups->folders[CGROUP_UNIFIED], "cgroup.max.depth", "32", error);
}

static struct cgroups find_aside(const struct cgroups *cgroups)
{
    struct cgroups aside = {.hybrid = cgroups->hybrid};
    for (int kind = 0; kind < CGROUP_KINDS; kind++)
        if (cgroups->folders[kind])
            aside.folders[kind] = mem_printf("%s-aside", cgroups->folders[kind]);
    return aside;
}

bool cgroups_enter_aside(const struct cgroups *cgroups, const struct limits *limits,
                         struct error *error)
{
    AUTO_STRUCT(cgroups) aside = find_aside(cgroups);
    return cgroups_enter(&aside, limits, error);
}

/* One pass: kills every process in a subtree, and removes the cgroups that are empty. */
static bool sweep(int parent, const char *name)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return errno == ENOENT;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
            !text_equal(entry->d_name, ".."))
            sweep(fd, entry->d_name);
    AUTO_FD int procs = openat(fd, "cgroup.procs", O_RDONLY | O_CLOEXEC);
    AUTO_BUF struct buf pids = {0};
    file_read_fd(procs, 16 << 20, &pids);
    char *next = pids.data;
    for (long pid; next && (pid = strtol(next, &next, 10)) > 0;)
        kill((pid_t)pid, SIGKILL);
    closedir(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static bool remove_set(const struct cgroups *cgroups, struct error *error)
{
    for (int kind = 0; kind < CGROUP_KINDS; kind++) {
        const char *folder = cgroups->folders[kind];
        if (folder && kind == CGROUP_UNIFIED) /* atomic, where the kernel has it */
            poke(folder, "cgroup.kill", "1", NULL);
        for (int waited = 0; folder && !sweep(AT_FDCWD, folder); waited += 5) {
            if (waited > REMOVE_WAIT_MS)
                return error_errno(error, "cannot remove the cgroup %s", folder);
            usleep(5000);
        }
    }
    return true;
}

bool cgroups_remove(const struct cgroups *cgroups, struct error *error)
{
    AUTO_STRUCT(cgroups) aside = find_aside(cgroups);
    return remove_set(cgroups, error) && remove_set(&aside, error);
}

/* The number after `key` at the start of a line, or -1. */
static int64_t read_figure(const char *folder, const char *name, const char *key)
{
    AUTO_BUF struct buf text = {0};
    AUTO_FREE char *needle = mem_printf("\n%s", key);
    buf_add_char(&text, '\n');
    const char *found = peek(folder, name, &text) ? strstr(text.data, needle) : NULL;
    return found ? strtoll(found + strlen(needle), NULL, 10) : -1;
}

bool cgroups_are_frozen(const struct cgroups *cgroups)
{
    return read_figure(cgroups->folders[CGROUP_UNIFIED], "cgroup.events", "frozen ") == 1;
}

bool cgroups_ran_out(const struct cgroups *cgroups)
{
    return read_figure(cgroups->folders[CGROUP_MEMORY],
                       cgroups->hybrid ? "memory.oom_control" : "memory.events", "oom_kill ") > 0;
}

bool cgroups_freeze(const struct cgroups *cgroups, bool frozen, struct error *error)
{
    const char *folder = cgroups->folders[CGROUP_UNIFIED];
    if (!poke(folder, "cgroup.freeze", frozen ? "1" : "0", error))
        return false;
    for (int waited = 0; cgroups_are_frozen(cgroups) != frozen; waited += 2) {
        if (waited > FREEZE_WAIT_MS) {
            poke(folder, "cgroup.freeze", "0", NULL);
            return error_set(error, "Stop it instead.", "a process in the branch will not pause");
        }
        usleep(2000);
    }
    return true;
}

int64_t cgroups_cpu_us(const struct cgroups *cgroups, int *file)
{
    static const char key[] = "usage_usec ";
    char text[64] = "";
    if (*file < 0 || pread(*file, text, sizeof text - 1, 0) <= 0) {
        AUTO_FREE char *path = mem_printf("%s/cpu.stat", cgroups->folders[CGROUP_UNIFIED]);
        file_close(file);
        *file = open(path, O_RDONLY | O_CLOEXEC);
        if (*file < 0 || read(*file, text, sizeof text - 1) <= 0)
            return -1;
    }
    return text_starts(text, key) ? strtoll(text + strlen(key), NULL, 10) : -1;
}

static int64_t memory_in_use(const struct cgroups *cgroups)
{
    return read_figure(cgroups->folders[CGROUP_MEMORY],
                       cgroups->hybrid ? "memory.usage_in_bytes" : "memory.current", "");
}

int64_t cgroups_read_memory(const struct cgroups *cgroups, struct buf *stat)
{
    peek(cgroups->folders[CGROUP_MEMORY], "memory.stat", stat);
    return memory_in_use(cgroups);
}

void cgroups_sample(const struct cgroups *cgroups, struct usage *usage)
{
    const char *memory = cgroups->folders[CGROUP_MEMORY];
    bool hybrid = cgroups->hybrid;
    usage->processes = read_figure(cgroups->folders[CGROUP_PIDS], "pids.current", "");
    usage->memory = memory_in_use(cgroups);
    /* Cached files that the kernel would drop first are not memory in use. */
    int64_t idle =
        read_figure(memory, "memory.stat", hybrid ? "total_inactive_file " : "inactive_file ");
    if (idle > 0 && idle <= usage->memory)
        usage->memory -= idle;
}
