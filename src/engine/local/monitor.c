#include "engine/local/monitor.h"

#include "base/file.h"
#include "base/record.h"
#include "base/sock.h"
#include "engine/local/common/cgroup.h"
#include "engine/local/common/cores.h"
#include "engine/local/common/mounts.h"
#include "engine/local/common/network.h"
#include "engine/local/common/rootfs.h"
#include "engine/local/container/container.h"
#include "engine/local/container/desktop.h"
#include "engine/local/container/view.h"
#include "engine/local/layers/stack.h"
#include "engine/local/vm/machine.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <unistd.h>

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

/* If our server died before we took the lock, the next server may not have seen us. */
static bool is_awaited(struct error *error)
{
    return poll(&(struct pollfd){GUEST_STARTED_FD}, 1, 0) == 0 ||
           error_set(error, NULL, "the server went away");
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

/* Call it after leaving the host's network namespace, which the socket would reveal. */
static bool listen_for_links(const char *run_folder, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/link", run_folder);
    AUTO_FD int fd = sock_listen(path, error);
    return fd >= 0 && dup2(fd, GUEST_LISTEN_FD) >= 0;
}

/* A bare start runs no containers, so it skips copying their storage. */
static bool mount_storage(const char *id, const struct machine_record *machine,
                          const struct strv *layers, bool bare, struct error *error)
{
    AUTO_FREE char *storage = mem_printf("machines/%s/storage", id);
    if (bare && !file_exists(storage))
        return rootfs_make_guest_dir(STAGE "/storage", error);
    return stack_fill_storage(id, machine, layers, error) &&
           rootfs_make_guest_dir(storage, error) && rootfs_bind(storage, "storage", true, error);
}

static bool mount_machine(const json_t *request, const struct cgroups *cgroups,
                          const struct mounts *mounts, struct error *error)
{
    const char *id = record_text(request, "id");
    AUTO_STRUCT(machine_record) machine = {0};
    AUTO_STRV struct strv layers = {0};
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !store_load_machine(".", id, &machine, error) ||
        !stack_open(id, &machine, &layers, error))
        return false;
    AUTO_STRV struct strv lowers = {0};
    stack_list_roots(&layers, &lowers);
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    if (!rootfs_mount(folder, &lowers, error) || !mounts_attach(mounts, folder, &layers, error) ||
        !mount_storage(id, &machine, &layers, record_bool(request, "bare"), error) ||
        !rootfs_bind(record_text(request, "helper"), "helper", false, error))
        return false;
    rootfs_bind(ZONES, "zoneinfo", false, NULL); /* a host may lack either */
    rootfs_bind(LOCALES, "locales", false, NULL);
    /* liblxc and the guest see cgroup v2 alone on every host. */
    if (cgroups->hybrid && mount("/sys/fs/cgroup/unified", "/sys/fs/cgroup", NULL, MS_BIND, NULL))
        return error_errno(error, "cannot mount the unified cgroup hierarchy");
    return true;
}

static bool take_cores(const json_t *request, struct error *error)
{
    cpu_set_t cores = cores_parse(record_text_or(request, "cores", ""));
    return !CPU_COUNT(&cores) || sched_setaffinity(0, sizeof cores, &cores) == 0 ||
           error_errno(error, "cannot choose the branch's cores");
}

static bool run_machine(const struct idmap *map, const json_t *request, int kvm,
                        const char *settings, int report, struct error *error)
{
    enum ending ending = ENDING_NONE;
    bool ok = json_object_get(request, "vm")
                  ? machine_run(map, request, kvm, &ending, error)
                  : container_run(map, request, settings, &ending, error);
    ending_report(report, ending);
    return ok;
}

bool monitor_run(const struct idmap *map, const json_t *request, struct error *error)
{
    AUTO_FREE char *run_folder = record_unpack_bytes(json_object_get(request, "run"));
    struct limits limits = {(int)record_int(request, "millicpus"), record_int(request, "memory"),
                            (int)record_int(request, "processes")};
    AUTO_STRUCT(cgroups) cgroups;
    cgroups_unpack(json_object_get(request, "cgroups"), &cgroups);
    const json_t *grants = json_object_get(request, "grants");
    AUTO_STRV struct strv granted = {0};
    desktop_list_devices(grants, &granted);
    AUTO_FD int devices = rootfs_make_devices(strv_list(&granted));
    AUTO_FD int kvm = -1;
    AUTO_FD int report = -1;
    AUTO_BUF struct buf settings = {0};
    struct network network;
    struct desktop desktop;
    struct mounts mounts = {0};
    struct view view;
    bool ok =
        take_lock(run_folder, error) && is_awaited(error) &&
        claim_files(record_text(request, "id"), error) && machine_open_kvm(request, &kvm, error) &&
        mounts_open(&mounts, request, error) && view_start(&view, request, &cgroups, error) &&
        cgroups_enter(&cgroups, &limits, error) && idmap_enter_outer(map, error) &&
        network_start(&network, record_bool(request, "network"), &cgroups, &limits, error) &&
        listen_for_links(run_folder, error) && (report = ending_open(run_folder, error)) >= 0 &&
        desktop_start(&desktop, grants, error) &&
        rootfs_stage(devices, strv_list(&granted), error) &&
        mount_machine(request, &cgroups, &mounts, error);
    mounts_close(&mounts);
    return ok && desktop_attach(&desktop, &granted, &settings, error) &&
           take_cores(request, error) && view_attach(&view, &settings, error) &&
           network_wait(&network, error) &&
           run_machine(map, request, kvm, buf_text(&settings), report, error);
}
