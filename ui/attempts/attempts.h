/* The table that compares a task's attempts. */
#pragma once

#include "ui/core/app.h"

/* Opens it, on the branch with that name if it is not NULL. Shaped to be a dialog_fn. */
void attempts_open(struct app *app, json_t *branch, const char *task);

extern const struct context attempts_context;
