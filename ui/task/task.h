/* Tasks on the screen: starting one, comparing its attempts, and choosing among them. */
#pragma once

#include "ui/app.h"

/* The dashboard's actions. The second is for the selected branch's task, or its tasks from MCP. */
void task_ask_new(struct view *view, int argument);
void task_show(struct view *view, int argument);
/* What a branch is for, such as "task fix" or "mcp held: a trial". NULL if it is for nothing. */
char *task_summary(const json_t *branch);
bool task_has_delegate_at_work(const json_t *branch); /* such an agent has no pane to be seen in */

/* A name that does not fit keeps its end, by which attempts and instances differ. */
void task_draw_name(struct canvas cell, int col, enum role role, const char *name);

/* Opens the table, on the branch with that name if it is not NULL. Shaped to be a dialog_fn. */
void task_compare(struct app *app, json_t *branch, const char *task);
/* Adds the branches of the task, but for `spared`, which may be NULL. */
void task_attempts(const struct app *app, const char *task, const char *spared, struct strv *names);
/* Asks, then accepts the branch's work, and if that succeeds destroys the other attempts. */
void task_choose(struct app *app, const char *name);
/* The same, for the commits on screen: the "states" of review/accept.h. */
void task_choose_shown(struct app *app, const char *name, json_t *states);

extern const struct context attempts_context;
