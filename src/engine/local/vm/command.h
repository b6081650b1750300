/* The command lines of QEMU and virtiofsd, as they are in their jails. */
#pragma once

#include "base/strv.h"
#include "engine/local/vm/jail.h"

#include <stdint.h>

#define COMMAND_KERNEL "/vm/kernel"
#define COMMAND_RAM_DISK "/vm/initrd"
#define COMMAND_SHARE "/share"

/* QEMU's descriptors. virtiofsd has its listening socket as the first. */
enum { COMMAND_CONSOLE = JAIL_FIRST_FD, COMMAND_PORT, COMMAND_FILES, COMMAND_TAP };

struct vm_shape {
    const char *qemu, *virtiofsd;
    bool old_virtiofsd;
    bool emulated;
    long cycle_khz; /* if emulated; see clock.h */
    int cpus;
    uint64_t memory;
    int processes;        /* or 0 */
    long files;           /* that virtiofsd can hold open */
    const char *hostname; /* NULL for a kernel alone, with no devices, which ends in a panic */
    bool bare, network;
    bool host_folders; /* which can change behind the guest's back */
};

void command_for_qemu(const struct vm_shape *shape, struct strv *argv);
void command_for_virtiofsd(const struct vm_shape *shape, struct strv *argv);
