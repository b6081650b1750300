/* The kernel that virtual machines boot, and the initial RAM disk that goes with it. */
#pragma once

#include "base/job.h"

struct kernel {
    char *version, *image, *modules;
};

/*
 * Where the usual kernel is. With apt that is STORE/kernel, which kernel_fetch() fills with
 * Debian's; elsewhere it is the host's root, with whatever is installed there.
 */
char *kernel_usual_root(const char *store);
bool kernel_needs_fetch(const char *root, const char *store);
void kernel_fetch(struct job *job, const char *root); /* as part of the current step */

/*
 * The newest under `root` that can be read: lib/modules/VERSION, with boot/vmlinuz-VERSION or a
 * vmlinuz of its own. The kernel must be freed either way.
 */
bool kernel_find(const char *root, struct kernel *kernel, struct error *error);
void kernel_free(struct kernel *kernel);

/* Writes a RAM disk with `helper` as its init; see guest/vm.h. */
bool kernel_write_ram_disk(const char *modules, const char *helper, bool network, const char *path,
                           struct error *error);
