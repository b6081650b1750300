/* What `accept`, `task accept` and `pr` share. */
#pragma once

#include "cli/cli.h"

/* clang-format off */
#define ACCEPT_OPTIONS \
    {"merge", NULL, "keep its history as it is (the default)"}, \
    {"rebase", NULL, "copy its commits one by one, signed if git is set to sign"}, \
    {"cherry-pick", NULL, "the same"}, \
    {"squash", NULL, "make one new commit of it"}, \
    {"message", "TEXT", "for the commit that this makes (default: drafted from the agent's)", 'm'}, \
    {"edit", NULL, "open that message in your editor first", 'e'}, \
    {"check", NULL, "only if the project's hooks, and a task's test, pass in a fresh branch"}, \
    {"test", "COMMAND", "the same, with this test"}, \
    {"no-hooks", NULL, "check without the hooks"}, \
    {"latest", NULL, "the work as it is now, even if that was not shown"}, \
    {"large", NULL, "the same, with large uncommitted files"}, \
    {"allow-flagged", NULL, "also changes that the host would trust or run"}
/* clang-format on */

/* Fills in those options, and the branch. False after a usage error. The caller frees `args`. */
bool accepting_read(struct cli *cli, struct accept_request *args);
/* Asks what needs asking, and returns the accept_result; or NULL, with cli->error set. */
json_t *accepting_run(struct cli *cli, const struct accept_request *request);
