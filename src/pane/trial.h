/* Trying whether panes work here, by running a pane process as a pane would. */
#pragma once

#include "base/job.h"
#include "base/paths.h"
#include "base/strv.h"
#include "branch/core.h"

/* How every pane process is run. `argv` holds the arguments, and is the caller's. `history_file`
 * may be -1. */
struct proc_spec pane_process_spec(const struct paths *paths, int listener, int cols, int rows,
                                   long history, int history_file, struct strv *argv);

/* Part of the current step, which it does not fail: `problem` is set instead. */
void pane_trial_run(struct job *job, const struct paths *paths, struct error *problem);

void pane_trial_check(struct job *job, struct core *core, json_t *findings); /* for doctor */
