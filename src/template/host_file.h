/* The host's files that definitions and users name, and which of them a branch may have. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/*
 * The absolute path for one written with "~/" or "file://", or relative to the definition's root,
 * which a project's cannot leave by a symlink. It need not exist. The caller frees it.
 */
char *host_file_resolve(const struct paths *paths, const struct definition *definition,
                        const char *written, struct error *error);
/* Refuses the home folder and Coppice's own. A mount can hide ours below it; a copy cannot. */
bool host_file_check(const struct paths *paths, const char *path, bool copied, struct error *error);

/* Adds a mount to a machine that has not started, in place of any at that target. */
bool host_file_mount(struct branch *machine, const char *source, const char *target, bool overlay,
                     struct error *error);
/* The same for the recipe's. For each that the host lacks, adds a message to `notes`. */
bool host_file_mount_all(struct branch *machine, const struct recipe *recipe, struct strv *notes,
                         struct error *error);
