/* The requests that wait for the user's approval, of all branches, with the selected one in full.
 */
#pragma once

#include "ui/core/app.h"

int parked_count(const struct app *app);
/* Starts at that branch's oldest, if it has one. `branch` may be NULL. */
void parked_open(struct app *app, const char *branch);

extern const struct context parked_context;
