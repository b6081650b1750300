#include "guest/vm.h"

#include "base/file.h"
#include "base/sock.h"
#include "guest/boot.h"
#include "guest/interface.h"
#include "guest/modules.h"
#include "guest/provision.h"
#include "guest/serial.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#define SHARE "/share"
#define ROOT "/sysroot"
#define MODULES GUEST_RUN "/modules"
#define UNITS "/run/systemd/system.control"

struct mount_entry {
    const char *source, *target, *type;
    unsigned long flags;
    const char *options;
};

enum { SEALED = MS_NOSUID | MS_NODEV | MS_NOEXEC };

static const struct mount_entry before_root[] = {
    {VM_SHARE_TAG, SHARE, "virtiofs"},
    {SHARE "/root", ROOT, NULL, MS_BIND},
    {"tmpfs", ROOT "/run", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755"},
    {SHARE "/storage", ROOT GUEST_STORAGE, NULL, MS_BIND},
    {SHARE "/modules", ROOT MODULES, NULL, MS_BIND},
    {0},
};

static const struct mount_entry after_root[] = {
    {"proc", "/proc", "proc", SEALED},
    {"sysfs", "/sys", "sysfs", SEALED},
    {"cgroup2", "/sys/fs/cgroup", "cgroup2", SEALED},
    {"devtmpfs", "/dev", "devtmpfs", MS_NOSUID, "mode=755"},
    {"devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "gid=5,mode=620,ptmxmode=666"},
    {"tmpfs", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, "mode=1777"},
    {0},
};

static bool mount_all(const struct mount_entry *table, struct error *error)
{
    for (; table->target; table++)
        if (!file_make_dirs(table->target, 0755, NULL) ||
            mount(table->source, table->target, table->type, table->flags, table->options) < 0)
            return error_errno(error, "cannot mount %s", table->target);
    return true;
}

static bool load_boot_modules(struct error *error)
{
    AUTO_STRV struct strv names = file_names(VM_BOOT_MODULES);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf(VM_BOOT_MODULES "/%s", *name);
        if (!modules_insert(path))
            return error_errno(error, "cannot load the module %s", *name);
        unlink(path);
    }
    return true;
}

static bool enter_root(struct error *error)
{
    if (mknod(ROOT GUEST_HELPER, S_IFREG | 0755, 0) < 0 ||
        mount(SHARE "/helper", ROOT GUEST_HELPER, NULL, MS_BIND, NULL) < 0 || chdir(ROOT) < 0 ||
        mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0 || chdir("/") < 0)
        return error_errno(error, "cannot enter the branch's files");
    return true;
}

/* Does udev's work, since a branch runs no udev. All of it is optional. */
static void prepare_devices(void)
{
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"}};
    for (size_t i = 0; i < COUNT(links); i++)
        if (symlink(links[i][0], links[i][1]) < 0)
            break;
    mkdir("/dev/net", 0755);
    mknod("/dev/net/tun", S_IFCHR, makedev(10, 200));
    mknod("/dev/loop-control", S_IFCHR | 0600, makedev(10, 237));
    chmod("/dev/net/tun", 0666);
    chmod("/dev/fuse", 0666);
}

static void offer_modules(void)
{
    file_poke("/proc/sys/kernel/modprobe", GUEST_HELPER, NULL);
    struct utsname system;
    uname(&system);
    AUTO_FREE char *usual = mem_printf("/lib/modules/%s", system.release);
    mount_all((const struct mount_entry[]){{MODULES, usual, NULL, MS_BIND}, {0}}, NULL);
    /* systemd would load these at every boot. They still load when something asks for them. */
    file_make_dirs("/run/modprobe.d", 0755, NULL);
    provision_file("/run/modprobe.d/coppice.conf",
                   "blacklist autofs4\nblacklist ip_tables\nblacklist qemu_fw_cfg\n");
}

/*
 * The first needs kmod, and has nothing to do without udev. The second would hand one seed to
 * every copy of a branch, where the processor has fresh ones.
 */
static void mask_units(void)
{
    file_make_dirs(UNITS, 0755, NULL);
    EACH_OF (path, UNITS "/kmod-static-nodes.service", UNITS "/systemd-random-seed.service")
        if (symlink("/dev/null", *path) < 0)
            perror(*path);
}

/* Removes the variable from the environment, which init would pass on. */
static char *take_text(const char *name)
{
    char *text = mem_strdup(getenv(name));
    unsetenv(name);
    return text;
}

/* 0 if it is not set. */
static long take_number(const char *name)
{
    AUTO_FREE char *text = take_text(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool prepare_network(struct error *error)
{
    AUTO_FREE char *name = take_text("COPPICE_HOSTNAME");
    AUTO_FREE char *address = take_text("COPPICE_ADDRESS");
    AUTO_FREE char *router = take_text("COPPICE_ROUTER");
    int mtu = (int)take_number("COPPICE_MTU");
    file_poke("/proc/sys/net/ipv4/ping_group_range", "0 65535", NULL);
    return ((!name || sethostname(name, strlen(name)) == 0) && interface_raise("lo") &&
            (!address || (interface_connect("eth0", address, router, mtu) &&
                          interface_route_all("eth0", router)))) ||
           error_errno(error, "cannot set up the network");
}

/* The kernel counts its own threads too. */
static bool limit_processes(struct error *error)
{
    long limit = take_number("COPPICE_PROCESSES");
    /* By default systemd gives each unit, the helper's too, 15% of the kernel's limit. */
    file_make_dirs("/run/systemd/system.conf.d", 0755, NULL);
    provision_file("/run/systemd/system.conf.d/coppice.conf",
                   "[Manager]\nDefaultTasksMax=infinity\n");
    struct sysinfo system = {0};
    sysinfo(&system);
    AUTO_FREE char *text = mem_printf("%ld", limit + system.procs);
    return !limit || file_poke("/proc/sys/kernel/threads-max", text, error);
}

/* Takes the two descriptors that boot() expects, before anything else can have their numbers. */
static bool open_link(struct error *error)
{
    int listener = sock_listen(GUEST_LINK, error);
    if (listener < 0)
        return false;
    if (listener != GUEST_LISTEN_FD) {
        dup2(listener, GUEST_LISTEN_FD);
        close(listener);
    }
    serial_start(GUEST_LINK, take_number("COPPICE_FILES"));
    int nowhere = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    return nowhere == GUEST_STARTED_FD || dup2(nowhere, GUEST_STARTED_FD) >= 0;
}

int vm_boot(bool bare)
{
    AUTO_ERROR struct error error = {0};
    umask(022);
    if (load_boot_modules(&error) && mount_all(before_root, &error) && enter_root(&error) &&
        mount_all(after_root, &error)) {
        prepare_devices();
        offer_modules();
        mask_units();
        if (prepare_network(&error) && limit_processes(&error) && open_link(&error))
            return boot(bare);
    }
    fprintf(stderr, VM_FAILURE_MARK "%s\n", error.message ? error.message : strerror(errno));
    return 1;
}

int vm_load_module(const char *name)
{
    return !modules_load(MODULES, LIST(name));
}

void vm_prepare_capture(void)
{
    if (file_exists(MODULES))
        modules_load(MODULES, LIST("nf_tables", "nft_chain_nat", "nft_nat"));
}
