/* The server's side of telling the user that something wants them. */
#pragma once

#include "branch/branch.h"

/*
 * Tells the user in every way that they have chosen, at a bounded rate for each branch. `reason` is
 * one word, for their command. The text follows "BRANCH: ", and may hold a guest's bytes. False if
 * the rate allows none now.
 */
bool notify_user(const struct branch *branch, const char *reason, const char *format, ...)
    PRINTF(3, 4);

/* Runs only the user's command, if there is one, and limits no rate. NULL stands for the host. */
void notify_by_command(const struct core *core, const struct branch *branch, const char *reason,
                       const char *text);
