/*
 * Running git on the host. It only ever runs in two kinds of place: the user's own checkout, and
 * a store, a bare repository under DATA/repos that Coppice made and configures.
 *
 * Branches from one checkout share a store. Each repository in a branch has a key, and there:
 *
 *   refs/coppice/KEY/base             where it began
 *   refs/coppice/KEY/draft            the user's uncommitted work that it began with
 *   refs/coppice/KEY/upstream-N       the remotes' git branches that it was given
 *   refs/coppice/KEY/state            its work tree at the last look, as a commit
 *   refs/coppice/KEY/shown-range      the two commits of the last diff of any kind; see shown.h
 *   refs/coppice/KEY/shown            in its place, from the first release: the state alone
 *   refs/coppice/KEY/rolled-back      exists if there has been a rollback since that diff
 *   refs/coppice/KEY/seen             the state in the last patch
 *   refs/coppice/KEY/renumbered       exists if that patch had other hunks than the whole diff
 *   refs/coppice/KEY/again            that pair, if it was shown as if nothing had been accepted
 *   refs/coppice/KEY/accepts          the last accepts; see accepted.sh
 *   refs/coppice/KEY/taken, taking    all that is accepted; the same once the planned accept lands
 *   refs/coppice/KEY/taken-as         from the first release: the commit that `taken` became
 *   refs/coppice/KEY/outlived         exists if there has been a rollback since the last accept
 *   refs/coppice/KEY/pushed           the checkout's commit that was last sent to the branch
 *   refs/turns/KEY/LABEL/from, to     what a turn of the timeline changed
 *   refs/namespaces/KEY/refs/heads/   all that a checkout can fetch from it
 */
#pragma once

#include "branch/branch.h"

#define GIT_WIP_EMAIL "wip@coppice.invalid"       /* of the commit that holds uncommitted work */
#define GIT_BIG_FILES "core.bigFileThreshold=32m" /* larger ones are compared as binaries */

struct git_call {
    const char *const *args;
    const char *const *env;
    const char *input;
    int stdout_fd, fd3;
};

void git_in_checkout(struct job *job, const char *checkout, struct git_call call,
                     struct job_capture capture);
/* Without the user's or the system's configuration. */
void git_in_store(struct job *job, const struct core *core, const struct branch_repo *repo,
                  struct git_call call, struct job_capture capture);

/* Adds the command that runs the shared parts and these `scripts`, up to their own arguments. */
void git_add_script(struct strv *argv, const struct core *core, const struct branch_repo *repo,
                    const char *const *scripts);
void git_run_script(struct job *job, const struct core *core, const struct branch_repo *repo,
                    const char *script, struct git_call call, struct job_capture capture);
void git_run_range(struct job *job, const struct core *core, const struct branch_repo *repo,
                   const char *const *args, struct job_capture capture); /* range.sh */
/* Adds a prefix for a command that writes to the store, which keeps `clean` out meanwhile. */
void git_add_lock(struct strv *argv, const struct core *core, const struct branch_repo *repo);
/* A size under "review" in config.yaml. `fallback` is its default. */
bool git_read_size(const struct core *core, const char *key, const char *fallback, uint64_t *size,
                   struct error *error);

/* A fetch from a guest, on `call.fd3`: checked, bounded, and failing with the cause. */
void git_receive(struct job *job, const struct core *core, const struct branch_repo *repo,
                 struct git_call call, const char *what);
/* The setting that lets git read this store's objects too. The caller frees it. */
char *git_borrow_objects(const struct core *core, const struct branch_repo *repo);
bool git_is_id(const char *text);                                           /* a whole object id */
bool git_check_id(const char *what, const char *text, struct error *error); /* or NULL */
/* Gives `to`, in the same store, the refs of `from`; shown and seen only with `reviewed`. */
void git_copy_refs(struct job *job, const struct core *core, const struct branch_repo *from,
                   const struct branch_repo *to, bool reviewed);

const char *git_empty_tree(const char *id); /* under the hash function of that id */
const char *git_format_of(const char *id);  /* git's name for its hash function */
/* What the branch's next repository is, if it comes from that checkout. The caller frees it. */
struct branch_repo git_next_repo(const struct branch *branch, const char *path,
                                 const char *checkout, const char *base);
char *git_store_path(const struct core *core, const struct branch_repo *repo);
bool git_make_store(const struct core *core, const struct branch_repo *repo,
                    const char *object_format, struct error *error);
char *git_ref(const struct branch_repo *repo, const char *name);      /* refs/coppice/KEY/NAME */
char *git_turn_ref(const struct branch_repo *repo, const char *name); /* refs/turns/KEY/NAME */
char *git_heads(const struct branch_repo *repo);                      /* with a final slash */
