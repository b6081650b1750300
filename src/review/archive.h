/*
 * Work saved from a branch that was destroyed or rolled back: DATA/saved/ID.json, and refs in the
 * stores under keys of its own.
 *
 * Users see it in one list with the trash: a row has the saved work, the branch's files, or both.
 * A row goes by the branch's name, or by NAME-ID once a live branch or a newer row has that name.
 */
#pragma once

#include "review/work.h"

enum { ARCHIVE_FORMAT = 1, ARCHIVE_DAYS = 30 };

/* The record. */
struct saved_work {
    const char *branch;
    double saved;
    const char *unfetched; /* in words */
    struct branch_repo *repos;
    size_t repo_count;
};
CODEC(saved_work, FIELD(branch), FIELD(saved), FIELD(unfetched),
      ARRAY(repos, repo_count, branch_repo));

char *archive_path(const struct core *core, const char *id);
char *archive_long_name(const char *name, const char *id);

/*
 * Captures the branch's work and saves it as `id`, for a job in the branch's queue. If that fails,
 * so does the job; with `force` it gets a note instead. `survives` says that the name stays taken.
 */
void archive_save(struct job *job, struct branch *branch, const char *id, bool force,
                  bool survives);
/* Fails the step as archive_save() would, but saves nothing. */
void archive_check(struct job *job, struct branch *branch);
void archive_remove(struct job *job, struct core *core, const char *id); /* if it is there */

bool archive_find(struct work *work, struct core *core, const char *name);
/* The row's files. With `or_earlier`, a live branch's name means the last files it gave up. */
struct branch *archive_find_trashed(struct core *core, const char *name, bool or_earlier,
                                    struct error *error);
char *archive_name_of(const struct branch *trashed);         /* of its row; the caller frees it */
json_t *archive_list(struct core *core);                     /* of saved_listing, newest first */
void archive_add_keys(struct core *core, struct strv *keys); /* of all its refs */
bool archive_uses_store(struct core *core, const char *store);
void archive_expire(struct core *core);
