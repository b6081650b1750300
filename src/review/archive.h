/*
 * Work saved from a branch that was destroyed or rolled back: DATA/saved/ID.json, and refs in the
 * stores under keys of its own. It goes by the branch's name, or by NAME-ID once a live branch or
 * newer saved work has that name.
 */
#pragma once

#include "review/work.h"

enum { ARCHIVE_DAYS = 30 };

/*
 * Captures the branch's work and saves it, for a job in the branch's queue. If that fails, so does
 * the job; with `force` it gets a note instead. `survives` says that the name stays taken.
 */
void archive_save(struct job *job, struct branch *branch, bool force, bool survives);

bool archive_find(struct work *work, struct core *core, const char *name);
json_t *archive_list(struct core *core); /* newest first: name, branch, saved, expires, unfetched */
bool archive_uses_store(struct core *core, const char *store);
void archive_expire(struct core *core);
