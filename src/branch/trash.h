/*
 * The trash: branches that were destroyed, and the files that rollbacks replaced, kept so that they
 * can be restored. Each is a branch with `trashed` set, in core->trash instead of core->branches.
 *
 * Its machine, checkpoints, image and refs stay where they are. Only its record changes, so a
 * branch goes into the trash, or comes out of it, in one atomic write.
 */
#pragma once

#include "branch/branch.h"

/* Saves an unlisted branch as trashed, and takes it if that succeeds. `trashed` is copied. */
bool trash_add(struct branch *branch, struct trashed trashed, struct error *error);
void trash_insert(struct branch *branch); /* in memory only, for one that was read from disk */
/* Makes it a live branch of that name. If its record cannot be written it stays in the trash. */
bool trash_revive(struct branch *branch, const char *name, struct error *error);
void trash_unlist(const struct branch *branch); /* the caller now owns it */

struct branch *trash_find(const struct core *core, const char *id);
/* False if its host lacks the machine: someone deleted it, or a rollback was interrupted. */
bool trash_has_files(const struct branch *branch);
/* Everything that holds a machine, an image and refs: the live branches, then the trash. */
struct branch *trash_or_live_at(const struct core *core, size_t index); /* NULL past the last */
