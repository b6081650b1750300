/*
 * Kernel modules, for systems without modprobe. The host picks those that a virtual machine needs
 * to reach its root, and the helper loads the rest when the kernel asks. Needs only libc.
 */
#pragma once

#include "base/strv.h"

/*
 * Adds to `files` those that give `name`, a module's name or alias, each after what it needs and
 * none twice. `dependencies` and `aliases` are the texts of modules.dep and modules.alias.
 * False if there is no such module.
 */
bool modules_resolve(const char *dependencies, const char *aliases, const char *name,
                     struct strv *files);
/* The same, from the tables in `folder`. One that is built into the kernel needs no file. */
bool modules_find(const char *folder, const char *name, struct strv *files);
bool modules_insert(const char *path); /* true also if it is loaded already */
bool modules_load(const char *folder, const char *const *names);
