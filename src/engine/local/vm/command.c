#include "engine/local/vm/command.h"

#include "base/buf.h"
#include "engine/local/common/network.h"
#include "guest/vm.h"

#include <inttypes.h>

/* The guest's root may not set these on the host, and overlays in the guest need them. */
#define XATTR_MAP ":map:trusted.:user.virtiofs.:"

static void add_kernel(const struct vm_shape *shape, struct strv *argv)
{
    AUTO_BUF struct buf line = {0};
    /* A panic resets the machine at once, and that ends QEMU. */
    buf_add_text(&line, "console=ttyS0 quiet panic=-1 reboot=t pci=off");
    /* QEMU translates a library anew for each address that it is mapped at, hence norandmaps. */
    if (shape->emulated)
        buf_printf(&line,
                   " tsc_early_khz=%ld tsc=reliable no_timer_check mitigations=off norandmaps",
                   shape->cycle_khz);
    STRV_ADD(argv, "-kernel", COMMAND_KERNEL);
    if (shape->hostname) {
        STRV_ADD(argv, "-initrd", COMMAND_RAM_DISK);
        buf_printf(&line, " COPPICE_HOSTNAME=%s COPPICE_FILES=%ld", shape->hostname, shape->files);
        if (shape->processes)
            buf_printf(&line, " COPPICE_PROCESSES=%d", shape->processes);
        if (shape->network)
            buf_add_text(&line, " COPPICE_ADDRESS=" NETWORK_GUEST " COPPICE_ROUTER=" NETWORK_ROUTER
                                " COPPICE_MTU=" NETWORK_MTU " COPPICE_RESOLVER=" NETWORK_RESOLVER);
        buf_add_text(&line, shape->bare ? " -- vm-bare" : " -- vm");
    }
    STRV_ADD(argv, "-append", line.data);
}

static void add_socket(struct strv *argv, const char *id, int fd)
{
    strv_add(argv, "-chardev");
    strv_printf(argv, "socket,id=%s,fd=%d", id, fd);
}

static void add_devices(const struct vm_shape *shape, struct strv *argv)
{
    STRV_ADD(argv, "-global", "virtio-mmio.force-legacy=false");
    add_socket(argv, "files", COMMAND_FILES);
    strv_add(argv, "-device");
    strv_add(argv, "vhost-user-fs-device,chardev=files,queue-size=1024,tag=" VM_SHARE_TAG);
    add_socket(argv, "link", COMMAND_PORT);
    STRV_ADD(argv, "-device", "virtio-serial-device,max_ports=2");
    STRV_ADD(argv, "-device", "virtserialport,chardev=link");
    STRV_ADD(argv, "-device", "virtio-balloon-device,free-page-reporting=on");
    if (shape->network) {
        strv_add(argv, "-netdev");
        strv_printf(argv, "tap,id=net,fd=%d", COMMAND_TAP);
        STRV_ADD(argv, "-device", "virtio-net-device,netdev=net");
    }
}

void command_for_qemu(const struct vm_shape *shape, struct strv *argv)
{
    STRV_ADD(argv, shape->qemu, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot");
    STRV_ADD(argv, "-sandbox",
             "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny");
    STRV_ADD(argv, "-machine", "microvm,acpi=on,rtc=on,memory-backend=ram,dump-guest-core=off");
    if (shape->emulated) /* x86-64-v2; with more, emulation is slower */
        STRV_ADD(argv, "-accel", "tcg,tb-size=256", "-cpu",
                 "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,+arat");
    else /* nested virtualization would be more of KVM to attack */
        STRV_ADD(argv, "-accel", "kvm", "-cpu", "host,-vmx,-svm");
    strv_add(argv, "-smp");
    strv_printf(argv, "%d", shape->cpus);
    strv_add(argv, "-m");
    strv_printf(argv, "%" PRIu64 "M", shape->memory >> 20);
    strv_add(argv, "-object");
    strv_printf(argv, "memory-backend-memfd,id=ram,share=on,size=%" PRIu64 "M",
                shape->memory >> 20);
    add_socket(argv, "console", COMMAND_CONSOLE);
    STRV_ADD(argv, "-serial", "chardev:console");
    add_kernel(shape, argv);
    if (shape->hostname)
        add_devices(shape, argv);
}

void command_for_virtiofsd(const struct vm_shape *shape, struct strv *argv)
{
    const char *cache = shape->host_folders ? "auto" : "always";
    strv_add(argv, shape->virtiofsd);
    strv_printf(argv, "--fd=%d", JAIL_FIRST_FD);
    strv_add(argv, "--rlimit-nofile=0");
    if (shape->old_virtiofsd) {
        strv_add(argv, "-o");
        strv_printf(argv,
                    "source=" COMMAND_SHARE ",sandbox=namespace,announce_submounts,xattr,"
                    "xattrmap=" XATTR_MAP ",log_level=warn,cache=%s",
                    cache);
        return;
    }
    STRV_ADD(argv, "--shared-dir", COMMAND_SHARE, "--sandbox=namespace", "--announce-submounts",
             "--xattr", "--xattrmap", XATTR_MAP, "--inode-file-handles=never", "--log-level=warn",
             "--cache", cache);
}
