/*
 * The helper as a virtual machine's first process. It does what liblxc would have done for a
 * container, and then boots as it does there. The host gives it:
 *
 *   in the initial RAM disk, VM_BOOT_MODULES: the modules that reach the root, in order of name
 *   a virtiofs share, VM_SHARE_TAG, with root/, storage/, modules/ and helper
 *   one virtio serial port; see link/carrier.h
 *   variables from the kernel's command line:
 *     COPPICE_HOSTNAME
 *     COPPICE_FILES                   how many files the share's server can hold open
 *     COPPICE_PROCESSES               if they are limited
 *     COPPICE_ADDRESS, _ROUTER, _MTU  if it has a network device
 */
#pragma once

#include <stdbool.h>

#define VM_BOOT_MODULES "/modules"
#define VM_SHARE_TAG "coppice"
#define VM_FAILURE_MARK "coppice-helper: " /* on the console, before why it cannot boot */

int vm_boot(bool bare);               /* returns only if it fails */
int vm_load_module(const char *name); /* what the kernel expects of modprobe */
/* Preloads the NAT modules, or the kernel restarts the rules for each. A no-op in a container. */
void vm_prepare_capture(void);
