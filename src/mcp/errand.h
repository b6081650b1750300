/*
 * Errands are what MCP calls tasks: commands and delegated agents that run detached in an instance,
 * and so outlive the session and the server. Their output stays in the guest (errand.sh). Each has
 * a record in its instance's "tasks":
 *
 *   id, kind, title, cwd, key   as it was asked for; "foreground" if a call is waiting for it
 *   agent, model, max_turns, session_id, pane   of a delegate; the pane is where the user joined it
 *   run, started                of the latest run
 *   state                       starting, running, finished, lost, or failed with a "problem"
 *   exit_code, cancelled
 *
 * A job in a queue named by the errand's id follows each run, and keeps that record current.
 */
#pragma once

#include "branch/branch.h"

struct errands;

struct errands *errands_new(struct core *core);
void errands_free(struct errands *errands);
/* Follows again the runs that an earlier server or a lost link has left unwatched. */
void errands_tend(struct errands *errands, struct branch *branch);
/* Makes the step wait until some errand changes, for `ms` at most and never above a second. */
void errands_await(struct errands *errands, struct job *job, uint64_t ms);

json_t *errand_list(const struct branch *branch);                 /* an array, or NULL */
json_t *errand_find(const struct branch *branch, const char *id); /* or NULL; so may `branch` be */
json_t *errand_add(struct branch *branch, const char *kind, const char *title);
void errand_remove(struct branch *branch, const char *id);
/* "running", "finished" or "lost". */
const char *errand_state(const struct branch *branch, const json_t *errand);
bool errand_is_running(const struct branch *branch, const json_t *errand);

struct errand_run {
    const char *const *argv;
    const char *input;
    size_t input_length;
    const char *quoted; /* files that follow its input, as ID/NAME, with spaces between; or NULL */
};

void errand_launch(struct errands *errands, struct branch *branch, json_t *errand,
                   struct errand_run run);
/* Runs a verb of errand.sh in the current step. `out` may be NULL. */
void errand_call(struct job *job, const struct branch *branch, const json_t *errand,
                 const char *const *verb_and_args, struct buf *out);
void errand_command(const json_t *errand, const char *const *verb_and_args, struct strv *argv);
/* Ends its processes, in a job of its own. Its state follows. */
void errand_cancel(struct errands *errands, const struct branch *branch, json_t *errand);
