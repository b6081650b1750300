/*
 * A task is one prompt, given to an agent in each of several branches: its attempts. There is no
 * record of it but theirs. An attempt's setting "task" holds:
 *
 *   version, name, number, agent, prompt
 *   maker                 when the server that makes it started; a later one leaves it stopped
 *   pane, tokens_before   set when its agent starts
 *   state                 as last judged: starting, working, needs-you, done, idle, failed,
 *                         paused or stopped
 *   test                  the command, if any
 *   tested                how that last ended: output, and unless it was cut off, exit_code and ms
 */
#pragma once

#include "branch/branch.h"
#include "server/feature.h"
#include "server/operations.h"

enum { TASK_FORMAT = 1 };

operation_fn task_op_create, task_op_list, task_op_wait, task_op_test;

/* NULL for a branch that is no attempt, and for a record of a later release. */
json_t *task_record(const struct branch *branch);
bool task_exists(const struct core *core, const char *name);
/* Judges its state, runs its test if that is due, and brings "task" in listings up to date. */
void task_refresh(struct server *server, struct branch *branch);
void task_save(struct branch *branch);

/* test.c */
void task_test_start(struct server *server, struct branch *branch); /* in place of one under way */
void task_test_forget(struct branch *branch);                       /* stops it too */
/* "running", "passed", "failed", "error" or, before a run, "pending". NULL without a command. */
const char *task_test_state(const struct branch *branch);
