/* The commands for editors and ports, and what they share with init and doctor. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command *const access_commands[];

/*
 * Sees to it that ~/.ssh/config includes our settings, if the user agrees at a terminal or has done
 * so by a flag. Returns whether it does. cli->error is set if the change failed.
 */
bool ssh_offer_include(struct cli *cli, bool agreed);
void ssh_init_step(struct cli *cli); /* offers that; whatever comes of it, init goes on */
