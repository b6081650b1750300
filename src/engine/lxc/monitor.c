#include "engine/lxc/monitor.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/sock.h"
#include "engine/lxc/cgroup.h"
#include "engine/lxc/mounts.h"
#include "engine/lxc/network.h"
#include "engine/lxc/rootfs.h"
#include "engine/lxc/store.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <lxc/lxccontainer.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <unistd.h>

#define LOG_PATH STAGE "/lxc.log"

int monitor_find(const char *run_folder)
{
    AUTO_FREE char *path = mem_printf("%s/lock", run_folder);
    AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

static bool take_lock(const char *run_folder, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/lock", run_folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) ||
           error_errno(error, "cannot lock %s", path);
}

/* The run folder can vanish under a running machine. Its layer must never be mounted twice. */
static bool claim_files(const char *id, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot open the branch's files");
    return flock(fd, LOCK_EX | LOCK_NB) == 0 ||
           error_set(error, "End its `coppice __engine monitor` process, and try again.",
                     "the branch is still running, but its sockets have been removed");
}

/* Made after leaving the host's network namespace, of which a socket would tell the guest. */
static bool listen_for_links(const char *run_folder, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/link", run_folder);
    AUTO_FD int fd = sock_listen(path, error);
    return fd >= 0 && dup2(fd, GUEST_LISTEN_FD) >= 0;
}

/* A bare start runs no containers, and is spared the copy of its image's. */
static bool mount_storage(const char *id, const struct strv *layers, bool bare, struct error *error)
{
    AUTO_FREE char *storage = mem_printf("machines/%s/storage", id);
    if (bare && !file_exists(storage))
        return rootfs_make_guest_dir(STAGE "/storage", error);
    return store_inherit_storage(storage, layers, error) && rootfs_make_guest_dir(storage, error) &&
           rootfs_bind(storage, "storage", true, error);
}

static bool mount_machine(const json_t *request, const struct cgroups *cgroups,
                          const struct mounts *mounts, struct error *error)
{
    const char *id = record_text(request, "id");
    AUTO_FREE char *image = store_machine_image(".", id, error);
    AUTO_STRV struct strv layers = {0};
    if (!image || !store_layers(".", image, &layers, error))
        return false;
    AUTO_STRV struct strv lowers = {0};
    for (size_t i = 0; i < layers.count; i++)
        strv_printf(&lowers, "images/%s/root", layers.items[i]);
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    if (!rootfs_mount(folder, &lowers, error) || !mounts_attach(mounts, folder, &layers, error) ||
        !mount_storage(id, &layers, record_bool(request, "bare"), error) ||
        !rootfs_bind(record_text(request, "helper"), "helper", false, error))
        return false;
    /* liblxc and the guest see cgroup v2 alone on every host. */
    if (cgroups->hybrid && mount("/sys/fs/cgroup/unified", "/sys/fs/cgroup", NULL, MS_BIND, NULL))
        return error_errno(error, "cannot mount the unified cgroup hierarchy");
    return true;
}

static bool write_config(const struct idmap *map, const json_t *request, struct error *error)
{
    AUTO_BUF struct buf config = {0};
    buf_add_text(&config, asset_text("src/engine/lxc/machine.conf"));
    buf_printf(&config, "lxc.uts.name = %s\n", record_text(request, "hostname"));
    buf_printf(&config, "lxc.idmap = u 0 %d %u\n", IDMAP_GUEST_ROOT, map->uids.count);
    buf_printf(&config, "lxc.idmap = g 0 %d %u\n", IDMAP_GUEST_ROOT, map->gids.count);
    buf_printf(&config, "lxc.init.cmd = " GUEST_HELPER " %s\n",
               record_bool(request, "bare") ? "bare" : "boot");
    buf_add_text(&config, !record_bool(request, "network")
                              ? "lxc.net.0.type = empty\n"
                              : "lxc.net.0.type = veth\n"
                                "lxc.net.0.veth.mode = router\n"
                                "lxc.net.0.name = eth0\n"
                                "lxc.net.0.flags = up\n"
                                "lxc.net.0.mtu = " NETWORK_MTU "\n"
                                "lxc.net.0.ipv4.address = " NETWORK_GUEST "/32 0.0.0.0\n"
                                "lxc.net.0.ipv4.gateway = " NETWORK_ROUTER "\n"
                                "lxc.environment = COPPICE_RESOLVER=" NETWORK_RESOLVER "\n");
    const char *filter = asset_text("src/engine/lxc/machine.seccomp");
    return file_make_dirs(STAGE "/lxc/guest", 0755, error) &&
           file_make_dirs(STAGE "/pivot", 0755, error) &&
           file_replace(STAGE "/seccomp", filter, strlen(filter), 0644, error) &&
           file_replace(STAGE "/lxc/guest/config", config.data, config.length, 0644, error);
}

static bool explain_failure(struct error *error)
{
    AUTO_BUF struct buf log = {0};
    file_read(LOG_PATH, 1 << 20, &log, NULL);
    const char *line = strstr(buf_text(&log), " - ");
    const char *cause = line ? line + 3 : "it gave no reason";
    const char *remedy = error_remedy_for(buf_text(&log));
    return error_set(error, remedy ? remedy : "Run `coppice doctor`.",
                     "liblxc could not start the branch: %.*s", (int)strcspn(cause, "\n"), cause);
}

static bool run_container(struct error *error)
{
    /* Without newuidmap on its PATH liblxc writes the guest's id maps itself, as it may here. */
    clearenv();
    setenv("PATH", STAGE "/dev", 1);
    if (chdir("/") < 0)
        return error_errno(error, "cannot enter /");
    lxc_log_init(&(struct lxc_log){"guest", STAGE "/lxc", LOG_PATH, "ERROR", "lxc", true});
    struct lxc_container *container = lxc_container_new("guest", STAGE "/lxc");
    if (!container)
        return explain_failure(error);
    if (lxc_config_item_is_supported("lxc.apparmor.profile"))
        container->set_config_item(container, "lxc.apparmor.profile", "unchanged");
    container->want_daemonize(container, false);
    bool ran = container->start(container, 0, NULL);
    lxc_container_put(container);
    return ran || explain_failure(error);
}

bool monitor_run(const struct idmap *map, const json_t *request, struct error *error)
{
    AUTO_FREE char *run_folder = record_unpack_bytes(json_object_get(request, "run"));
    struct limits limits = {(int)record_int(request, "millicpus"), record_int(request, "memory"),
                            (int)record_int(request, "processes")};
    struct cgroups cgroups;
    cgroups_unpack(json_object_get(request, "cgroups"), &cgroups);
    struct network network;
    AUTO_FD int devices = rootfs_make_devices();
    struct mounts mounts = {0};
    bool ok = take_lock(run_folder, error) && claim_files(record_text(request, "id"), error) &&
              mounts_open(&mounts, request, error) && cgroups_enter(&cgroups, &limits, error) &&
              idmap_enter_outer(map, error) &&
              network_start(&network, record_bool(request, "network"),
                            cgroups.folders[CGROUP_UNIFIED], error) &&
              listen_for_links(run_folder, error) && rootfs_stage(devices, error) &&
              mount_machine(request, &cgroups, &mounts, error);
    mounts_close(&mounts);
    ok = ok && write_config(map, request, error) && network_wait(&network, error) &&
         run_container(error);
    cgroups_free(&cgroups);
    return ok;
}
