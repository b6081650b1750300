#include "engine/local/common/kvm.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include <sys/uio.h>

static const char *remedy_for(int cause)
{
    if (cause == EACCES || cause == EPERM)
        return "Run `sudo usermod -aG kvm $USER`, log in again, and run `coppice server stop`.";
    return "Switch virtualization on in the firmware and run `sudo modprobe kvm_intel` or "
           "`kvm_amd`; inside a virtual machine, switch nested virtualization on.";
}

int kvm_open(const char *alternative, struct error *error)
{
    AUTO_FD int fd = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
    if (fd >= 0 && ioctl(fd, KVM_GET_API_VERSION, 0) == KVM_API_VERSION)
        return file_take(&fd);
    int cause = errno;
    AUTO_FREE char *remedy = mem_printf("%s%s", remedy_for(cause), alternative);
    error_set(error, remedy, "KVM is not available: " KVM_DEVICE ": %s",
              fd < 0 ? strerror(cause) : "it is some other device");
    return -1;
}

bool kvm_explain_hang(struct error *error)
{
    return error_set(error,
                     "If this host is itself a virtual machine, it needs full nested "
                     "virtualization." KVM_OR_EMULATE,
                     "KVM does not work here: " KVM_DEVICE
                     " opens, but a kernel did not start on it within %d seconds",
                     KVM_BOOT_SECONDS);
}

/* The path may change after it is read. That gains QEMU only the device, which it is to have. */
void kvm_answer_open(int trap, int device)
{
    struct seccomp_notif call = {0};
    if (ioctl(trap, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
        return;
    char path[sizeof KVM_DEVICE] = "";
    struct iovec theirs = {(void *)(uintptr_t)call.data.args[1], sizeof path}; // NOLINT
    process_vm_readv((pid_t)call.pid, &(struct iovec){path, sizeof path}, 1, &theirs, 1, 0);
    struct seccomp_notif_addfd add = {.id = call.id, .srcfd = device, .newfd_flags = O_CLOEXEC};
    int number = memcmp(path, KVM_DEVICE, sizeof path) == 0
                     ? ioctl(trap, SECCOMP_IOCTL_NOTIF_ADDFD, &add)
                     : -1;
    struct seccomp_notif_resp answer = {.id = call.id,
                                        .val = MAX(number, 0),
                                        .flags = number < 0 ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
    ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
