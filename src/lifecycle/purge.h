/*
 * Deleting from the trash: on request, by age and budget, and when the disk is low. The record goes
 * at once and the files in the background; after a crash the next server's collector removes them.
 * `note_job`, which may be NULL, gets a note of what was deleted.
 */
#pragma once

#include "server/feature.h"

extern const struct feature purge_feature;

/* Takes a trashed or unlisted branch, unless its record cannot be removed. */
bool purge_branch(struct branch *branch, struct error *error);
/* Applies the days and the budget. While config.yaml is broken nothing goes. */
void purge_overdue(struct core *core, struct job *note_job);
/* Frees about `wanted` bytes of the local disk, from what was trashed before that time. */
bool purge_for_room(struct core *core, struct job *note_job, int64_t wanted, int64_t before);
/* A job that ends once the files of all that has been purged on the host are gone. */
struct job *purge_completion(struct core *core, const struct engine *engine);
