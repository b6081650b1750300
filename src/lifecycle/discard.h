/*
 * What destroy and rollback have in common: stopping a branch, saving its git work, and putting the
 * files that it gives up in the trash. For jobs in the branch's queue.
 */
#pragma once

#include "branch/branch.h"

struct discard {
    /* The caller's choices. */
    struct branch *branch;
    bool force;    /* go on without what cannot be saved or kept */
    bool rollback; /* the branch lives on, with its name and its checkpoints */
    bool keep;     /* its files go to the trash. Cleared if that is off */

    /* Set by discard_prepare(). */
    bool was_running, was_paused;
    char *saved; /* the id of its saved work */
    int64_t size;
    struct error failure;
};

void discard_free(struct discard *discard);
/*
 * Ends with the branch stopped, its work saved and its files measured. Work that cannot be saved is
 * looked for before the stop too, so that a refusal leaves its processes running.
 */
void discard_prepare(struct job *job, struct discard *discard);
/*
 * Puts `copy`, an unlisted copy of the branch, in the trash. If not, the caller still owns it, and
 * the step has failed, unless the files were not to be kept or the caller forces it.
 */
bool discard_keep(struct job *job, const struct discard *discard, struct branch *copy);
/* After the files are trashed or purged: frees disk space, and notes how to restore `id`. */
void discard_conclude(struct job *job, struct core *core, const char *id);
