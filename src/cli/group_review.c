/* The commands for a branch's work, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_diff, command_accept, command_fetch, command_push;

const struct cli_command *const review_commands[] = {&command_diff, &command_accept, &command_fetch,
                                                     &command_push, NULL};
