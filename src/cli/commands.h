/* The lists of commands, and what commands share beyond cli.h. */
#pragma once

#include "cli/cli.h"

extern const struct cli_command *const branch_commands[],
    *const review_commands[], *const template_commands[], *const network_commands[],
                                                              *const pane_commands[],
                                                                  *const setup_commands[];

extern const struct cli_command *const task_commands[];

int git_remote_main(struct cli *cli, int argc, char **argv);
/* Runs the checks, and prints all findings or just the problems. False if any has failed. */
bool doctor_report(struct cli *cli, bool problems_only);
