/*
 * The host's KVM. That its device opens proves little: inside some virtual machines it does, and
 * then hangs every kernel. So a boot has a time limit, and that is the probe.
 */
#pragma once

#include "base/error.h"

#define KVM_DEVICE "/dev/kvm"
#define KVM_OR_EMULATE " Or put `vm: {accel: tcg}` in config.yaml, for emulation, which is slow."

enum { KVM_BOOT_SECONDS = 20 };

/* Returns the open device, or -1. `alternative` is appended to the error's remedy. */
int kvm_open(const char *alternative, struct error *error);
bool kvm_explain_hang(struct error *error); /* returns false */

/*
 * QEMU runs under an id that may not open the device, and before 9.0 it cannot be passed one. So
 * its process traps that open() before it becomes QEMU, and whoever has the trap's descriptor
 * answers each time that it is readable.
 */

void kvm_answer_open(int trap, int device);
