#include "engine/local/vm/machine.h"

#include "base/file.h"
#include "base/record.h"
#include "engine/local/common/kvm.h"
#include "engine/local/common/network.h"
#include "engine/local/common/rootfs.h"
#include "engine/local/vm/clock.h"
#include "engine/local/vm/kernel.h"
#include "engine/local/vm/watch.h"
#include "guest/interface.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#define TAP "guest"

/* A guest caches up to half of these, at about 2 kB of QEMU's memory allowance each. */
enum { MOST_FILES = 400000 };

bool machine_open_kvm(const json_t *request, int *kvm, struct error *error)
{
    const json_t *vm = json_object_get(request, "vm");
    bool needed = vm && !record_bool(vm, "emulated");
    *kvm = needed ? kvm_open(KVM_OR_EMULATE, error) : -1;
    return !needed || *kvm >= 0;
}

/* In place of a container's veth; see network.h. */
static bool open_tap(int *tap, struct error *error)
{
    *tap = network_open_tap(STAGE "/dev/tun", TAP, IFF_VNET_HDR);
    return (*tap >= 0 && interface_connect(TAP, NETWORK_ROUTER, NETWORK_GUEST,
                                           (int)strtol(NETWORK_MTU, NULL, 10))) ||
           error_errno(error, "cannot make the virtual machine's network device");
}

/* virtiofsd holds open every file that the guest has in its cache. */
static long allow_many_files(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_max, MOST_FILES);
    setrlimit(RLIMIT_NOFILE, &limit);
    return (long)limit.rlim_cur;
}

static int catch_power_off(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, GUEST_POWER_OFF);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

/* A bare start may be inspecting a panic, so it must not overwrite that panic's log. */
static int open_log(const json_t *request)
{
    AUTO_FREE char *path =
        mem_printf("machines/%s/" MACHINE_CONSOLE_LOG, record_text(request, "id"));
    return record_bool(request, "bare")
               ? -1
               : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static struct vm_shape read_shape(const json_t *request)
{
    const json_t *vm = json_object_get(request, "vm");
    return (struct vm_shape){.qemu = record_text(vm, "qemu"),
                             .virtiofsd = record_text(vm, "virtiofsd"),
                             .old_virtiofsd = record_bool(vm, "old_virtiofsd"),
                             .emulated = record_bool(vm, "emulated"),
                             .cycle_khz = record_bool(vm, "emulated") ? clock_cycle_khz() : 0,
                             .cpus = (int)record_int(vm, "cpus"),
                             .memory = record_int(vm, "memory"),
                             .processes = (int)record_int(vm, "processes"),
                             .files = allow_many_files(),
                             .hostname = record_text(request, "hostname"),
                             .bare = record_bool(request, "bare"),
                             .network = record_bool(request, "network"),
                             .host_folders = json_array_size(json_object_get(request, "mounts"))};
}

static bool find_kernel(const json_t *request, struct kernel *kernel, struct error *error)
{
    AUTO_FREE char *root =
        record_unpack_bytes(json_object_get(json_object_get(request, "vm"), "kernel"));
    return kernel_find(root, kernel, error);
}

bool machine_run(const struct idmap *map, const json_t *request, int kvm, enum ending *ending,
                 struct error *error)
{
    AUTO_STRUCT(kernel) kernel = {0};
    if (!find_kernel(request, &kernel, error))
        return false;
    struct vm vm = {read_shape(request), map, kernel.image, kvm, -1, catch_power_off(),
                    {open_log(request)}};
    bool ok = rootfs_bind(kernel.modules, "modules", false, error) &&
              kernel_write_ram_disk(kernel.modules, STAGE "/helper", vm.shape.network,
                                    STAGE "/initrd", error) &&
              (!vm.shape.network || open_tap(&vm.tap, error));
    for (*ending = ENDING_NONE; ok && *ending == ENDING_NONE;) {
        ok = watch_boot(&vm, ending, error);
        if (*ending == ENDING_NONE && vm.stopping)
            *ending = ENDING_CLEAN;
    }
    file_close(&vm.tap);
    file_close(&vm.signals);
    file_close(&vm.console.log);
    buf_free(&vm.console.text);
    return ok;
}

bool machine_probe(const struct idmap *map, const json_t *request, struct error *error)
{
    AUTO_STRUCT(kernel) kernel = {0};
    AUTO_FD int kvm = -1;
    if (!find_kernel(request, &kernel, error) || !machine_open_kvm(request, &kvm, error) ||
        !idmap_enter_outer(map, error) || !rootfs_stage(-1, NULL, error))
        return false;
    struct vm vm = {read_shape(request), map, kernel.image, kvm, -1, -1, {-1}};
    enum ending ending;
    bool ok = watch_boot(&vm, &ending, error);
    buf_free(&vm.console.text);
    return ok;
}
