/* The commands for hosts. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command *const host_commands[];

/* For init: names the Incus servers that could be added, or with `asking` offers to add each. */
void hosts_offer(struct cli *cli, bool asking);
