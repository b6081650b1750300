/* What virtual machines need of the host: the `vm` keys of config.yaml, and programs. */
#pragma once

#include "base/paths.h"

struct vm_settings {
    bool emulated;
    char *kernel_root; /* see kernel_find(); NULL for the distribution's */
    char *qemu, *virtiofsd;
    bool old_virtiofsd; /* the one in C that came with QEMU up to 7.2, which has other options */
};

/* Fails if a key is wrong or a program is missing. The settings must be freed either way. */
bool vm_settings_load(struct vm_settings *settings, const struct paths *paths, struct error *error);
void vm_settings_free(struct vm_settings *settings);
