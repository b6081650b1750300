/* What `stop --all` and `start --all` share. */
#pragma once

#include "cli/cli.h"

/* 0 if the line names branches or has --all, but not both; otherwise a usage error. */
int everything_check_usage(struct cli *cli);
/* Asks, and says what became of each branch. The status is 1 if any of them had a problem. */
int everything_run(struct cli *cli, bool starts);
